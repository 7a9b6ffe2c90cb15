"""As much of the entity graph as can be read in one picture."""

from collections import Counter
from functools import lru_cache
from typing import Any

from reflect.entities.graph import TOGETHER, Edge, Graph, graph
from reflect.entities.register import Entity, Register
from reflect.errors import NotFound
from reflect.index.index import Index
from reflect.reports.sessions import card
from reflect.workspace import Workspace

_MOST_NODES, _MOST_EDGES, _MOST_NOTES, _MOST_NAMES = 40, 90, 30, 1000
_STEPS = 2


def picture(workspace: Workspace, around: str) -> dict[str, Any]:
    """The best-linked entities, or one entity with its notes and its best-linked neighbours."""
    index = workspace.readable()
    register = _register(index, repr(index.catalogue.meta()))
    entity, unknown = None, None
    try:
        entity = register.get(around) if around else None
    except NotFound:
        unknown = {"name": around, "similar": register.similar(Entity(around))}
    whole = graph(register, around if entity else None, _STEPS)
    weights, edges = _best_linked(whole, entity.name if entity else None)
    # A relation may start or end at a note, which the graph names by its title.
    note_ids = {
        note.title: note.id for note in register.notes if note.title in weights and not register.find(note.title)
    }
    return {
        "nodes": [{"name": name, "weight": weight, "note": note_ids.get(name)} for name, weight in weights.items()],
        "edges": [{**vars(edge), "notes": len(edge.notes)} for edge in edges],
        "total": len(whole.nodes),
        "names": [each.name for each in register.all()[:_MOST_NAMES]],
        "entity": _with_notes(register, entity) if entity else None,
        "unknown": unknown,
    }


@lru_cache(maxsize=1)
def _register(index: Index, _state: str) -> Register:
    """It reads every note, so it is kept for the person's next click, until the catalogue's state changes."""
    return Register(index)


def _best_linked(whole: Graph, centre: str | None) -> tuple[dict[str, int], list[Edge]]:
    """The nodes to draw, each with its number of links, and the edges between them. The centre's own come first."""
    weights, neighbours = Counter(dict.fromkeys(whole.nodes, 0)), set[str]()
    for edge in whole.edges:
        ends = (edge.source, edge.target)
        weights.update(dict.fromkeys(ends, len(edge.notes)))
        if centre in ends:
            neighbours.update(ends)
    ranked = sorted(weights, key=lambda name: (name != centre, name not in neighbours, -weights[name], name))
    chosen = {name: weights[name] for name in ranked[:_MOST_NODES]}
    edges = [edge for edge in whole.edges if edge.source in chosen and edge.target in chosen]
    edges.sort(key=lambda edge: (centre not in (edge.source, edge.target), edge.relation == TOGETHER, -len(edge.notes)))
    return chosen, edges[:_MOST_EDGES]


def _with_notes(register: Register, entity: Entity) -> dict[str, Any]:
    notes = sorted(register.about(entity), key=lambda note: -note.when.timestamp() if note.when else 0)
    return {**entity.to_json(), "notes": [card(note) for note in notes[:_MOST_NOTES]], "total": len(notes)}
