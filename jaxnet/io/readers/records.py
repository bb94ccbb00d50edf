"""Nodes and edges that a file declares one by one, each with an id and named attributes."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from jaxnet.graph.attributes import WEIGHT_NAMES, find_name
from jaxnet.io.readers.listing import (
    IGNORE_WEIGHTS,
    FileError,
    Floats,
    Listing,
    Options,
    check_strengths,
    counted,
    option,
    shown,
)

MAX_ATTRIBUTE_VALUES = 100_000_000

# GEXF 1.0 calls an edge simple, directed or double, and shortens these words to three letters.
_IS_DIRECTED = {
    **dict.fromkeys(("directed", "dir", "true", "1"), True),
    **dict.fromkeys(("undirected", "und", "simple", "sim", "false", "0"), False),
    **dict.fromkeys(("mutual", "double", "dou"), False),
    **dict.fromkeys(("mixed", ""), None),
}
_CONVERTERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("int", "integer", "long", "short", "byte", "tinyint", "bigint"), int),
    **dict.fromkeys(("float", "double"), float),
    "boolean": lambda text: text.strip().lower() in ("true", "1"),
}


class Key(NamedTuple):
    """The declaration of an attribute."""

    name: str
    type: str
    default: str | None

    def convert(self, text: str) -> Any:
        with suppress(ValueError):
            return _CONVERTERS.get(self.type, str)(text)
        return text


class Node(NamedTuple):
    id: str | None
    attributes: dict[str, Any]
    line: int


class Edge(NamedTuple):
    source: str | None
    target: str | None
    attributes: dict[str, Any]
    line: int
    directed: bool | None = None


@dataclass
class Records:
    """`directed` is the file's default, which an edge may override."""

    nodes: list[Node] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    directed: bool | None = None
    notes: list[str] = field(default_factory=list)

    def to_listing(self, options: Options) -> Listing:
        index = self._index()
        ends = [
            _position(index, end, edge.line)
            for edge in self.edges
            for end in (edge.source, edge.target)
        ]
        senders, receivers = np.array(ends, np.int64).reshape(-1, 2).T
        listing = Listing([], senders, receivers, None, self.directed, notes=self.notes)
        listing.undirected_by_default = True
        if any(edge.directed is not None for edge in self.edges):
            kinds = [self.directed if e.directed is None else e.directed for e in self.edges]
            listing.directed = np.array(kinds, bool)
        if not options.unweighted:
            listing.weights = edge_weights(
                [edge.attributes for edge in self.edges],
                options.weight,
                self.notes,
                lambda position: self.edges[position].line,
            )
        listing.attributes = node_attributes([node.attributes for node in self.nodes])
        name = find_name(listing.attributes, ("label", "name"))
        given = listing.attributes.pop(name) if name else (None,) * len(index)
        listing.labels = unique_labels(given, list(index), self.notes)
        return listing

    def _index(self) -> dict[str, int]:
        index: dict[str, int] = {}
        for node in self.nodes:
            if node.id is None:
                raise FileError("this node has no id", node.line)
            if node.id in index:
                raise FileError(f"a second node has the id {shown(node.id)}", node.line)
            index[node.id] = len(index)
        return index


def node_attributes(nodes: list[dict[Any, Any]]) -> dict[str, tuple[Any, ...]]:
    names = dict.fromkeys(chain.from_iterable(nodes))
    if len(names) * len(nodes) > MAX_ATTRIBUTE_VALUES:
        raise FileError(
            f"{len(names):,} attributes for each of {len(nodes):,} nodes pass the limit "
            f"of {MAX_ATTRIBUTE_VALUES:,} values"
        )
    return {str(name): tuple(node.get(name) for node in nodes) for name in names}


def edge_weights(
    edges: list[dict[Any, Any]], wanted: str | None, notes: list[str], line_of: Callable[[int], int]
) -> Floats | None:
    """From the attributes of each edge."""
    keys = {str(key): key for key in dict.fromkeys(chain.from_iterable(edges))}
    name = find_name(keys, (*WEIGHT_NAMES, "edge weight") if wanted is None else (wanted,))
    if name is None:
        if wanted is not None:
            raise FileError(
                f"no edge has the attribute {shown(wanted)}; there are: {shown(*keys) or 'none'}"
            )
        if names := [name for name in keys if name.lower() not in ("id", "label", "key")]:
            notes.append(
                f"left out the edges' {shown(*names)}; {option('weight', 'NAME')} picks weights"
            )
        return None
    best, spellings = keys[name], [keys[other] for other in keys if other.lower() == name.lower()]
    weights, num_missing = np.ones(len(edges)), 0
    for position, edge in enumerate(edges):
        value = edge.get(best)
        if value is None:
            value = next((edge[key] for key in spellings if edge.get(key) is not None), "")
        if isinstance(value, str) and not value:
            num_missing += 1
            continue
        try:
            weights[position] = float(value)
        except (TypeError, ValueError, OverflowError):
            raise FileError(
                f"the weight {shown(value)} is not a number; pass {option('weight', 'NAME')} "
                f"or {IGNORE_WEIGHTS}",
                line_of(position),
            ) from None
    check_strengths(weights, line_of)
    if num_missing:
        notes.append(f"gave weight 1 to {counted(num_missing, 'edge')} without one")
    return weights


def parse_direction(name: str, word: str | None, line: int) -> bool | None:
    if (known := (word or "").strip().lower()) not in _IS_DIRECTED:
        raise FileError(f"{name}={shown(word)} is not a direction", line)
    return _IS_DIRECTED[known]


def unique_labels(given: Iterable[Any], ids: list[str], notes: list[str]) -> list[str]:
    """A node without a label gets its id, and nodes that share one get their ids after it."""
    labels = [
        id_ if label in (None, "") else str(label) for label, id_ in zip(given, ids, strict=True)
    ]
    uses = Counter(labels)
    if len(uses) == len(labels):
        return labels
    marked = [
        label if uses[label] == 1 else f"{label} ({id_})"
        for label, id_ in zip(labels, ids, strict=True)
    ]
    if len(set(marked)) < len(marked):
        notes.append("named the nodes by their ids, since labels repeat")
        return ids
    num_shared = sum(count for count in uses.values() if count > 1)
    notes.append(f"added the id to {num_shared:,} labels that are not unique")
    return marked


def _position(index: dict[str, int], end: str | None, line: int) -> int:
    if end is None:
        raise FileError("this edge lacks its source or its target", line)
    if end not in index:
        raise FileError(f"this edge ends at {shown(end)}, which is no node's id", line)
    return index[end]
