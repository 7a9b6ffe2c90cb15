"""As much of the entity graph as can be read in one picture."""

from collections import Counter
from typing import Any

from reflect.evaluate.sessions import card
from reflect.kb.knowledge_base import KnowledgeBase
from reflect.upkeep.entities import Register
from reflect.upkeep.graph import TOGETHER, graph

_MOST_NODES, _MOST_EDGES, _MOST_NOTES, _MOST_NAMES = 40, 90, 30, 1000


def picture(kb: KnowledgeBase, around: str) -> dict[str, Any]:
    """The best-linked entities, or one entity with its notes and its best-linked neighbours."""
    register = Register(kb.readable())
    entity = register.get(around) if around else None
    whole, centre = graph(register, around or None, 2), entity and entity.name
    weights = Counter(dict.fromkeys(whole.nodes, 0))
    for edge in whole.edges:
        weights.update(dict.fromkeys((edge.source, edge.target), len(edge.notes)))
    near = {name for edge in whole.edges if centre in (edge.source, edge.target) for name in (edge.source, edge.target)}
    names = sorted(weights, key=lambda name: (name != centre, name not in near, -weights[name], name))[:_MOST_NODES]
    edges = [edge for edge in whole.edges if edge.source in names and edge.target in names]
    edges.sort(key=lambda edge: (centre not in (edge.source, edge.target), edge.relation == TOGETHER, -len(edge.notes)))
    notes = sorted(register.about(entity), key=lambda n: -n.when.timestamp() if n.when else 0) if entity else []
    # A relation may start or end at a note, which the graph names by its title.
    note_ids = {note.title: note.id for note in register.notes if note.title in names and not register.find(note.title)}
    return {
        "nodes": [{"name": name, "weight": weights[name], "note": note_ids.get(name)} for name in names],
        "edges": [{**vars(edge), "notes": len(edge.notes)} for edge in edges[:_MOST_EDGES]],
        "total": len(whole.nodes),
        "names": [each.name for each in register.all()[:_MOST_NAMES]],
        "entity": entity and {**entity.to_json(), "notes": [*map(card, notes[:_MOST_NOTES])], "total": len(notes)},
    }
