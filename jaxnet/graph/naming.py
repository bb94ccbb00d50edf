"""From the nodes that a user names, by number or by label, to their numbers."""

import difflib
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from jaxtyping import Int

from jaxnet.core.checks import Check, enforce, require
from jaxnet.core.tracing import on_host_if_possible

MOST_COMPARED = 5000


def as_label(node: Any) -> str:
    """Whole numbers read alike in any type, since pandas turns ids into floats beside a gap.

    >>> as_label(7.0), as_label((np.int64(0), "a")), as_label("7.0")
    ('7', "(0, 'a')", '7.0')
    """
    return node if type(node) is str else str(_plain(node))


def _plain(node: Any) -> Any:
    if isinstance(node, float | np.floating) and float(node).is_integer():
        return int(node)
    if isinstance(node, np.number | np.str_):
        return node.item()
    return tuple(map(_plain, node)) if type(node) is tuple else node


def select_nodes(
    nodes: Any, num_nodes: int, labels: Sequence[Hashable] | None, role: str
) -> tuple[Any, list[Check]]:
    """Numbers for labels or for anything that can index the nodes, and the check of their range."""
    given = np.arange(num_nodes)[nodes] if isinstance(nodes, slice) else nodes
    given = aligned_mask(given, labels)
    xp, indices = on_host_if_possible(given)
    if xp is np and indices.dtype == bool and indices.shape == (num_nodes,):
        indices = np.flatnonzero(indices)
    if indices.size and indices.dtype.kind in "UTO":
        indices = _from_text(np.asarray(given, object), labels, role)
    if xp is not np and indices.dtype == bool:
        raise ValueError(f"a traced mask has no fixed number of {role}s; pass node indices")
    if indices.size and indices.dtype.kind not in "iu":
        raise ValueError(f"{role}s must be node indices or labels, not {indices.dtype} values")
    # A column of pandas more often holds the ids that a network was made from than indices.
    is_column = hasattr(given, "to_numpy") and np.asarray(given).dtype.kind in "iu"
    if is_column and labels is not None and _may_be_ids(indices.ravel().tolist(), labels):
        raise ValueError(
            f"these {role}s may be node indices or the labels of other nodes; "
            "pass .astype(str) for labels, or .to_numpy() for indices"
        )
    indices = indices.astype(int)
    in_range = require(
        (-num_nodes <= indices) & (indices < num_nodes),
        f"{role} {{row}} is out of range for a graph of {num_nodes} nodes",
        row=indices,
    )
    return (indices % num_nodes).astype(np.int32), [in_range]


def aligned_mask(mask: Any, labels: Sequence[Hashable] | None) -> Any:
    """A Series of booleans in the order of the nodes, and anything else as it is."""
    if labels is None or not hasattr(mask, "items") or np.asarray(mask).dtype != bool:
        return mask
    return by_node(mask, len(labels), labels, "the mask", missing=None)


def by_node(
    values: Any,
    num_nodes: int,
    labels: Sequence[Hashable] | None,
    name: str,
    missing: float | None,
) -> Any:
    """A mapping or a Series as a vector. Nodes that it lacks get `missing`, or are refused.

    Its keys are labels, of whatever type, and indices only if the graph has no labels or they are
    the default index of a Series.
    """
    keys, given = [key for key, _ in values.items()], [value for _, value in values.items()]
    named = keys if labels is None else [as_label(key) for key in keys]
    is_range = hasattr(getattr(values, "index", None), "step")
    if labels is not None and is_range and keys == list(range(num_nodes)):
        if _may_be_ids(keys, labels):
            raise ValueError(
                f"the index of {name} may be node indices or the labels of other nodes; "
                "pass .rename(str) for labels, or .to_numpy() for indices"
            )
        named = keys
    nodes, checks = select_nodes(named, num_nodes, labels, "key")
    enforce(checks)
    if nodes.ndim != 1 or np.unique(nodes).size < nodes.size:
        raise ValueError(f"the keys of {name} must be distinct nodes")
    if missing is None and nodes.size < num_nodes:
        raise ValueError(f"{name} has a value for only {nodes.size:,} of {num_nodes:,} nodes")
    places = np.full(num_nodes, nodes.size)
    places[nodes] = np.arange(nodes.size)
    _, vector = on_host_if_possible(given + [missing] * (nodes.size < num_nodes))
    return vector[places]


def find_labels(labels: Sequence[Hashable], wanted: Sequence[str]) -> list[int]:
    """The numbers of the nodes with these labels. A `ValueError` names the nearest labels."""
    numbers = {label: number for number, label in enumerate(map(as_label, labels))}
    for label in wanted:
        if label not in numbers:
            raise ValueError(f"no node is called {label!r}; {_hint(list(numbers), label)}")
    if len(numbers) < len(labels):
        raise ValueError("two nodes have labels that read the same; name nodes by their indices")
    return [numbers[label] for label in wanted]


def _may_be_ids(indices: list[int], labels: Sequence[Hashable]) -> bool:
    """Whether all these numbers are labels too, and would then name other nodes."""
    numbers = {label: number for number, label in enumerate(map(as_label, labels))}
    as_ids = [numbers.get(str(index)) for index in indices]
    return None not in as_ids and as_ids != indices


def _from_text(
    names: np.ndarray, labels: Sequence[Hashable] | None, role: str
) -> Int[np.ndarray, "..."]:
    wanted = names.ravel().tolist()
    for name in wanted:
        if not isinstance(name, str):
            raise ValueError(
                f"{role}s must be all labels, which are strings, or all node indices, "
                f"but one is {name!r}"
            )
    if labels is None:
        raise ValueError(
            f"this graph has no labels, so {role}s must be node indices; pass the Network in "
            "place of its graph, or look a label up with network.index(label)"
        )
    return np.reshape(find_labels(labels, wanted), names.shape)


def _hint(labels: list[str], label: str) -> str:
    folded = {known.strip().casefold(): known for known in labels}
    wanted = label.strip().casefold()
    # Comparing with every label of a large graph would take minutes.
    candidates = sorted(folded, key=lambda known: len(set(known) ^ set(wanted)))[:MOST_COMPARED]
    nearest = difflib.get_close_matches(wanted, candidates, n=3, cutoff=0.5)
    nearest = nearest or [known for known in folded if wanted in known][:3]
    shown = ", ".join(map(repr, [folded[known] for known in nearest] or labels[:3]))
    return f"{'the nearest are' if nearest else 'the labels look like'} {shown}"
