"""What is known about each measure. The driver, the commands and the search all read it here."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, TypeVar

from jax import Array
from jaxtyping import Float, Int

from jaxnet.core.checks import Check
from jaxnet.graph.container import Graph
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.measure import Input, Kernel

RowSolver = Callable[[Int[Array, " rows"]], tuple[Float[Array, "... rows nodes"], list[Check]]]
Cost = Callable[[Graph], float]
"""Very roughly, seconds on one core."""


def dense_algebra(graph: Graph) -> float:
    return graph.num_nodes**3 / 1e10


def steps_over_pairs(graph: Graph) -> float:
    return graph.num_nodes * (graph.num_nodes + graph.capacity) / 5e6


@dataclass(frozen=True, eq=False)
class Measure:
    """The traits of a centrality, which a measure of pairs has too."""

    name: str
    """As the command line and `search_guidance` spell it."""
    function: Callable[..., Any]
    _: KW_ONLY
    parameters: Mapping[str, str] = field(default_factory=dict)
    """Its real-valued parameters, and what they mean."""
    defaults: Mapping[str, float] = field(default_factory=dict)
    """For commands and searches, if the function has no default and the user gives nothing."""
    needs_undirected: bool = False
    ignores_weights: bool = False
    arrays: float = 0
    """How many n × n arrays the whole result takes, in the type of the weights."""
    float64_arrays: float = 0
    cost: Cost | None = None
    """How the time of the whole result grows, if faster than the edges."""

    def input(self, graph: GraphLike) -> Input:
        return Input(graph, self.function.__name__ if self.needs_undirected else None)

    def num_arrays(self, given: Input) -> float:
        return float(self.arrays + self.float64_arrays * 8 / given.dtype.itemsize)


@dataclass(frozen=True, eq=False, kw_only=True)
class PairMeasure(Measure):
    """A matrix over pairs of nodes, and the ways to compute it. It needs `whole` or `rows`."""

    large_is_close: bool
    unreached: float | None
    """The entry of nodes out of reach, or None if connected nodes can have such entries too."""
    symmetric: bool = False
    reverses: bool = False
    """Whether reversing the arcs transposes the matrix."""
    row_is_target: bool = False
    """Whether entry [i, j] is about the way from j to i."""
    fades: bool = False
    """Whether the entry of two nodes that a path joins is 0 only by underflow."""
    rows_need_diagonal: bool = False
    """Whether whole rows start with work for all nodes, so that few, large calls are best."""
    run: Callable[..., Any] = lambda request: request.evaluate()
    """`run(request, **parameters)` checks the parameters, and hands them to `request.evaluate`."""
    whole: Kernel[Array] | None = None
    rows: Kernel[RowSolver] | None = None
    """A kernel that prepares the graph once, and returns a solver for blocks of rows."""
    columns: Kernel[RowSolver] | None = None
    """The same for the transposed matrix, unless that is `symmetric` or `reverses`."""
    pairs: Kernel[Array] | None = None
    """A quicker way to single entries than by their rows. It takes the two lists of nodes first."""
    means: Kernel[Array] | None = None
    """A quicker way to `means_of_rows`. It takes the labels and the number of blocks first."""

    @property
    def has_columns(self) -> bool:
        """Whether a column costs no more than a row."""
        return bool(self.symmetric or self.reverses or self.columns or not self.rows)


CENTRALITIES: dict[str, Measure] = {}
PAIR_MEASURES: dict[str, PairMeasure] = {}
Declared = TypeVar("Declared", bound=Measure)


def declare(measure: Declared) -> Declared:
    if isinstance(measure, PairMeasure):
        PAIR_MEASURES[measure.name] = measure
    else:
        CENTRALITIES[measure.name] = measure
    return measure


def centrality_input(measure: Measure, graph: GraphLike) -> Input:
    given = measure.input(graph)
    return given.require_memory(measure.num_arrays(given), results=0, remedy="take a smaller graph")
