"""The rules for direction and repeats, which are the same in every format."""

from typing import NamedTuple

import numpy as np

from jaxnet.io.readers.listing import FileError, Floats, Indices, Listing, counted


class Edges(NamedTuple):
    senders: Indices
    receivers: Indices
    weights: Floats


class Merged(NamedTuple):
    edges: Edges
    directed: bool
    weighted: bool
    num_repeats: int
    notes: list[str]


def merge_edges(listing: Listing, directed: bool | None, count_repeats: bool) -> Merged:
    """One edge for each linked pair, sorted by sender and then by receiver."""
    size = listing.senders.size
    weights = np.ones(size) if listing.weights is None else listing.weights
    listed = Edges(listing.senders.astype(np.int64), listing.receivers.astype(np.int64), weights)
    weighted = bool((weights != 1).any())
    combine = np.add if weighted or count_repeats else np.maximum
    undeclared = listing.directed is None and directed is None
    declared = bool(directed) if listing.directed is None else listing.directed
    directed = bool(np.any(declared)) if directed is None else directed
    is_arc = np.broadcast_to(declared & directed, size)

    arcs, repeated_arcs = _merge_repeats(_select(listed, is_arc), combine)
    edges, repeated_edges = _merge_repeats(_select(listed, ~is_arc), combine)
    edges, num_reversed = _merge_directions(edges)
    notes = []
    if repeated := repeated_arcs + repeated_edges:
        how = "adding them up" if combine is np.add else "counting each once"
        notes.append(f"merged {counted(repeated, 'repeated edge')}, {how}")
    if num_reversed:
        how = ", keeping the larger weight" if combine is np.add else ""
        if undeclared and num_reversed < np.count_nonzero(edges.senders != edges.receivers):
            how += ", which directed=True (--directed) would keep apart"
        notes.append(f"merged the two directions of {counted(num_reversed, 'pair')}{how}")
    if directed and edges.senders.size:
        notes.append(f"read {counted(edges.senders.size, 'undirected edge')} as arcs both ways")
        back = _select(edges, edges.senders != edges.receivers)
        parts = zip(arcs, edges, (back.receivers, back.senders, back.weights), strict=True)
        arcs, _ = _merge_repeats(Edges._make(map(np.concatenate, parts)), combine)
    edges = arcs if directed else edges
    if not np.isfinite(edges.weights).all():
        raise FileError("the weights of a repeated edge add up to infinity; rescale them")
    if num_zeros := int(np.count_nonzero(edges.weights == 0)):
        notes.append(f"every measure ignores the {counted(num_zeros, 'edge')} of weight 0")
    weighted = weighted or bool((edges.weights != 1).any())
    return Merged(edges, directed, weighted, repeated + num_reversed, notes)


def _merge_repeats(edges: Edges, combine: np.ufunc) -> tuple[Edges, int]:
    """One edge for each ordered pair, and how many fewer that makes."""
    pairs = edges.senders << 32 | edges.receivers
    weights = edges.weights
    if (weights == 1).all():  # Nothing to carry along, and sorting alone is much faster.
        pairs.sort()
    else:
        order = np.argsort(pairs)
        pairs, weights = pairs[order], weights[order]
    is_repeat = pairs[1:] == pairs[:-1]
    if num_repeats := int(is_repeat.sum()):
        starts = np.flatnonzero(np.append(True, ~is_repeat))
        with np.errstate(over="ignore"):
            pairs, weights = pairs[starts], combine.reduceat(weights, starts)
    return Edges(pairs >> 32, pairs & 0xFFFFFFFF, weights), num_repeats


def _merge_directions(edges: Edges) -> tuple[Edges, int]:
    low, high = np.minimum(*edges[:2]), np.maximum(*edges[:2])
    return _merge_repeats(Edges(low, high, edges.weights), np.maximum)


def _select(edges: Edges, keep: np.ndarray) -> Edges:
    return edges if keep.all() else Edges(*(column[keep] for column in edges))
