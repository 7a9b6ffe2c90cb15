"""How entities are linked, as data, as text and as a Mermaid diagram."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from reflect.entities.names import declared_names
from reflect.entities.register import Register
from reflect.errors import InvalidInput
from reflect.text.strings import count, one_line

TOGETHER = "mentioned_with"
_MOST_NAMES = 12


@dataclass(frozen=True)
class Edge:
    """A relation, or `mentioned_with` between two entities that a note names together."""

    source: str
    relation: str
    target: str
    notes: tuple[str, ...]
    """The ids of the notes that say so."""


@dataclass(frozen=True)
class Graph:
    """Entities by name, and the links between them."""

    nodes: list[str]
    edges: list[Edge]

    def to_json(self) -> dict[str, Any]:
        """Its `nodes` and `edges`."""
        return {"nodes": self.nodes, "edges": [{**vars(edge), "notes": list(edge.notes)} for edge in self.edges]}

    def text(self) -> str:
        """A line for each link, then one for each entity without any."""
        linked = {name for edge in self.edges for name in (edge.source, edge.target)}
        lines = [
            f"{edge.source} --{edge.relation}{'--' if edge.relation == TOGETHER else '-->'} {edge.target}"
            f" ({count(len(edge.notes), 'note')})"
            for edge in self.edges
        ]
        return "\n".join([*lines, *(name for name in self.nodes if name not in linked)])

    def mermaid(self) -> str:
        """The source of a Mermaid flowchart."""
        ids = {name: f"n{number}" for number, name in enumerate(self.nodes)}
        lines = [f'  {ids[name]}["{_label(name)}"]' for name in self.nodes]
        for edge in self.edges:
            link = "-.-" if edge.relation == TOGETHER else f'-->|"{_label(edge.relation.replace("_", " "))}"|'
            lines.append(f"  {ids[edge.source]} {link} {ids[edge.target]}")
        return "\n".join(["graph LR", *lines])


def graph(register: Register, around: str | None = None, depth: int = 2) -> Graph:
    """A note's relations start at the entity that it is, else at the first that it names, else at the note itself."""
    if depth < 1:
        raise InvalidInput(f"the depth is {depth}; it must be 1 or more")
    notes = [*register.notes, *(entity.note for entity in register.filed if entity.note)]
    titles = {note.id: note.title for note in notes}

    def node(name: str) -> str:
        return titles.get(name) or (entity.name if (entity := register.find(name)) else name)

    said: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for note in notes:
        itself = [note.title] if note.type == "entity" else []
        names = list(dict.fromkeys([*itself, *map(node, declared_names(note))]))
        for verb, targets in note.relations.items():
            if verb == "contradicts":
                continue
            for target in dict.fromkeys(map(node, targets)):
                said[next((name for name in names if name != target), note.title), verb, target].append(note.id)
        for one, other in combinations(sorted(names[:_MOST_NAMES]), 2):
            said[one, TOGETHER, other].append(note.id)
    for pair, episodes in _together_in_sessions(register, node).items():
        said[pair[0], TOGETHER, pair[1]] += episodes
    typed = {frozenset((source, target)) for source, verb, target in said if verb != TOGETHER}
    edges = [
        Edge(source, verb, target, tuple(ids))
        for (source, verb, target), ids in sorted(said.items())
        if verb != TOGETHER or {source, target} not in typed
    ]
    if around is None:
        nodes = {entity.name for entity in register.filed} | {name for e in edges for name in (e.source, e.target)}
        nodes |= {node(name) for names in register.in_sessions.values() for name in names}
        return Graph(sorted(nodes), edges)
    nodes, near = {register.get(around).name}, list[Edge]()
    for _ in range(min(depth, len(edges))):
        near = [edge for edge in edges if edge.source in nodes or edge.target in nodes]
        nodes |= {name for edge in near for name in (edge.source, edge.target)}
    return Graph(sorted(nodes), near)


def _together_in_sessions(register: Register, node: Callable[[str], str]) -> dict[tuple[str, str], list[str]]:
    """A session names much, so two names are linked only once several sessions have had both."""
    pairs = defaultdict(list)
    for episode, names in register.in_sessions.items():
        for pair in combinations(sorted(set(map(node, names[:_MOST_NAMES]))), 2):
            pairs[pair].append(episode)
    return {pair: episodes for pair, episodes in pairs.items() if len(episodes) > 1}


def _label(text: str) -> str:
    """With entity codes for whatever Mermaid could read as syntax or HTML."""
    return "".join(char if char.isalnum() or char in " .,-/" else f"#{ord(char)};" for char in one_line(text, 80))
