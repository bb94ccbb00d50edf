"""What the readers of all formats share: their options, their result and their refusals."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from jaxnet.core.arithmetic import nearly_equal

Indices: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.float64]

MAX_NODES = 20_000_000
MAX_DEPTH = 100
IGNORE_WEIGHTS = "unweighted=True (--unweighted)"
BIPARTITE = "bipartite=True (--bipartite)"


@dataclass(frozen=True)
class Options:
    """The arguments of `read_graph` that say how to understand a file."""

    weight: str | None
    unweighted: bool
    format: str | None
    header: bool | None = None
    source: str | None = None
    target: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    comments: str | None = None
    encoding: str | None = None
    bipartite: bool = False
    part: str | None = None


@dataclass
class Listing:
    """The nodes and edges as a file lists them, before repeats are merged.

    `directed` is what the file declares, for all edges or for each, and None if it does not say.
    In some formats a file that does not say is `undirected_by_default`. `notes` are the things
    that the reader left out or assumed.
    """

    labels: list[str]
    senders: Indices
    receivers: Indices
    weights: Floats | None
    directed: bool | NDArray[np.bool_] | None
    attributes: dict[str, tuple[Any, ...]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    undirected_by_default: bool = False

    def is_symmetric(self) -> bool:
        """Whether every arc has a reverse of the same total weight."""
        import scipy.sparse

        weights = np.ones(self.senders.size) if self.weights is None else self.weights
        shape = (len(self.labels),) * 2
        matrix = scipy.sparse.csr_array((weights, (self.senders, self.receivers)), shape)
        reverse = matrix.T.tocsr()
        return (
            np.array_equal(matrix.indptr, reverse.indptr)
            and np.array_equal(matrix.indices, reverse.indices)
            and bool(nearly_equal(matrix.data, reverse.data).all())
        )


class FileError(ValueError):
    """What is wrong with a file, and where. `read_graph` adds the file's name."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


@contextmanager
def refusing_damage(cause: str) -> Iterator[None]:
    """Around another library's parser, in which a damaged file can raise any exception."""
    try:
        yield
    except FileError:
        raise
    except Exception as error:
        reason = str(error).partition("\n")[0][:200] or type(error).__name__
        raise FileError(f"{cause}: {reason!r}") from None


def numbered(count: int, first: int) -> list[str]:
    return list(map(str, range(first, first + count)))


def node_number(word: str, num_nodes: int, line: int) -> int:
    """The position of a node in a format that counts from 1."""
    if not (word.isdecimal() and 1 <= float(word) <= num_nodes):
        cause = f"expected a vertex number from 1 to {num_nodes:,}, not {shown(word)}"
        raise FileError(cause, line)
    return int(float(word)) - 1


def parse_number(word: str, line: int) -> float:
    try:
        return float(word)
    except ValueError:
        raise FileError(f"the weight {shown(word)} is not a number", line) from None


def check_node_count(count: int, line: int | None = None) -> None:
    if count > MAX_NODES:
        raise FileError(f"it declares {count:,} nodes, but the limit is {MAX_NODES:,}", line)


def check_strengths(weights: Floats, line_of: Callable[[int], int | None]) -> None:
    bad = np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))
    if bad.size:
        raise FileError(
            f"weights must be finite and non-negative, but one is {weights[bad[0]]:g}; "
            f"to ignore them all pass {IGNORE_WEIGHTS}",
            line_of(int(bad[0])),
        )


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def option(name: str, value: str) -> str:
    """An option as both Python and the command line spell it.

    >>> option("decimal", ",")
    "decimal=',' (--decimal ',')"
    """
    return f"{name}={value!r} (--{name} {value if value.isalnum() else repr(value)})"


def shown(*values: Any) -> str:
    """Text from a file, made short and harmless enough for a one-line message."""
    parts = [repr(text if len(text) <= 40 else text[:37] + "...") for text in map(str, values[:8])]
    return ", ".join(parts + ["..."] * (len(values) > 8))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
