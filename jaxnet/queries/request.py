"""From a query and a measure's parameters to one compiled call."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from jaxnet.core.checks import Check
from jaxnet.graph.adjacency import Adjacency
from jaxnet.graph.measure import Input
from jaxnet.queries.declaration import PAIR_MEASURES, PairMeasure
from jaxnet.queries.matrix import PairMatrix

SELECTIONS = ("rows", "columns", "pairs")
SMALLER = (
    "take a smaller graph, such as the largest component, or a measure that can give single rows "
    "with rows= (--node), such as Katz similarity or Erdős numbers"
)
FEWER = "ask for fewer entries at a time, with rows= (--node), pairs= or nearest"


@dataclass(frozen=True)
class Request:
    """A query on one measure and graph: `answer(matrix, *arrays, **static)`, on a `PairMatrix`."""

    measure: PairMeasure
    given: Input
    answer: Callable[..., Any]
    arrays: tuple[Any, ...]
    checks: list[Check]
    shape: tuple[int, int] | None
    """The rows and columns of what is kept, or None for the whole matrix."""
    static: Mapping[str, Any] = field(default_factory=dict)
    ends: tuple[Any, Any] | None = None
    """If both are listed, the first and second nodes of the entries, which broadcast."""

    @property
    def num_solved(self) -> int:
        """At most so many rows or columns give the answer."""
        shape = self.shape or (self.given.num_nodes,) * 2
        return int(self.static.get("most_rows", shape[bool(self.static.get("transposed"))]))

    def run(self, **parameters: Any) -> Any:
        return self.measure.run(self, **parameters)

    def require_memory(self, copies: int = 1) -> None:
        measure, given = self.measure, self.given
        if measure.rows is None or self.shape is None:
            remedy = FEWER if measure.rows else SMALLER
            arrays, results = measure.num_arrays(given) + copies - 1, 0 if self.shape else copies
            given.require_memory(arrays, results=results, remedy=remedy)
        if self.shape is not None:
            given.require_memory(copies + 1, *self.shape, results=copies, remedy=FEWER)

    def evaluate(
        self, *arrays: Any, checks: Sequence[Check] = (), copies: int = 1, **static: Any
    ) -> Any:
        """Answer with these arguments for the measure's kernels, which give `copies` matrices."""
        self.require_memory(copies)
        query = (self.measure, self.answer, tuple(self.static.items()))
        return self.given.evaluate(
            _answer, self.arrays, arrays, checks=[*self.checks, *checks], query=query, **static
        )


def _answer(
    adjacency: Adjacency, selection: Any, arrays: Any, *, query: Any, **static: Any
) -> tuple[Any, list[Check]]:
    measure, answer, options = query
    matrix = PairMatrix(measure, adjacency, arrays, static)
    return answer(matrix, *selection, **dict(options)), matrix.checks


def own_parameters(function: Callable[..., Any]) -> dict[str, Any]:
    """The keyword arguments that select no entries, with their defaults."""
    return {
        name: each.default
        for name, each in inspect.signature(function).parameters.items()
        if each.kind is each.KEYWORD_ONLY and name not in SELECTIONS
    }


def ranking_parameters(measure: PairMeasure, given: dict[str, Any]) -> dict[str, Any]:
    """For a caller that wants only an order: defaults if none are given, and logarithms."""
    if all(given.get(name) is None for name in measure.parameters):
        given = {**given, **measure.defaults}
    return given | {"log": True} if "log" in own_parameters(measure.function) else given


def find_measure(function: Any, parameters: dict[str, Any]) -> tuple[PairMeasure, dict[str, Any]]:
    """The declaration of a public function, and its parameters with their defaults."""
    if isinstance(function, partial) and not function.args:
        function, parameters = function.func, function.keywords | parameters
    measures = {measure.function: measure for measure in PAIR_MEASURES.values()}
    if not inspect.isfunction(function) or function not in measures:
        raise ValueError(
            "the first argument must be one of jaxnet's measures of pairs, such as "
            f"jaxnet.katz_similarity, not {getattr(function, '__name__', type(function).__name__)}"
        )
    defaults = own_parameters(function)
    if unknown := parameters.keys() - defaults.keys():
        takes = ", ".join(defaults) or "no parameters"
        raise TypeError(f"here {function.__name__} takes {takes}, not {unknown.pop()}")
    return measures[function], defaults | parameters
