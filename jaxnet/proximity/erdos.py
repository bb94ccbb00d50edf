"""Generalized Erdős numbers."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array
from jaxtyping import Float, Int

from jaxnet.core.arguments import as_count, as_number
from jaxnet.core.arithmetic import reciprocals
from jaxnet.core.checks import Check, ConvergenceError, check_finite, require
from jaxnet.core.precision import or_float64
from jaxnet.core.tracing import is_traced, will_be_traced, without_gradient
from jaxnet.graph.adjacency import (
    Adjacency,
    Matrix,
    normalized_whole,
    without_loops,
)
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.labelling import weak_labels
from jaxnet.graph.measure import Input
from jaxnet.graph.rows import Rows, one_hot
from jaxnet.proximity.erdos_equation import Problem
from jaxnet.proximity.erdos_newton import (
    PLAIN,
    TRACED,
    WITH_NEWTON,
    WITHOUT_NEWTON,
    Method,
    stalled,
)
from jaxnet.queries.declaration import (
    PairMeasure,
    RowSolver,
    declare,
)
from jaxnet.queries.entries import entries
from jaxnet.queries.request import FEWER, Request
from jaxnet.solvers.fixed_point import Solution
from jaxnet.solvers.implicit import solve_implicitly
from jaxnet.solvers.refusal import differentiable_if

TOL = 0.005
MAX_STEPS = 200_000
PLAIN_ARRAYS = 12
MAX_POWER = 1000
PARAMETERS = {
    "tol": "the relative error, which sets the digits shown",
    "power": "the exponent of the mean, by default 1",
}


class _StalledError(ConvergenceError):
    """The iteration needs Newton's method, which was not compiled."""


class Settings(NamedTuple):
    tol: Float[Array, ""]
    max_steps: Int[Array, ""]
    power: Float[Array, ""] | None
    """None stands for 1, which needs no logarithms."""


def erdos_numbers(
    graph: GraphLike,
    *,
    rows: Any = None,
    columns: Any = None,
    pairs: Any = None,
    tol: Any = TOL,
    max_steps: Any = MAX_STEPS,
    accelerate: bool = True,
    power: Any = 1,
) -> Float[Array, "..."]:
    """E[i, j], the closeness from node j to the target i. Small is close.

    E[i, i] = 0, and otherwise E[i, j] = W_j / Σ_l w_jl / (E[i, l] + 1/w_jl), with W_j the total
    weight at j. Self-loops are ignored, and E is infinite across components.

    Args:
        graph: Undirected, weighted or not.
        rows: Compute only these targets, by index or label, with no n × n array.
        columns: Keep only these columns. That takes the time of all the rows.
        pairs: A tuple (i, j) of nodes, for only the entries [i, j]. Each i takes a row's time.
        tol: The iteration stops when one more step would move no E[i, j] by more than
            `tol` · W_j / Σ_l w_jl². That proves a relative error of at most `tol` in every entry.
        max_steps: Raise `ConvergenceError` after this many steps. Rows that stall, as across a
            weak cut, go on by Newton's method, whose steps count too.
        accelerate: False gives the paper's iteration from E = 1, step for step.
        power: p > 0 turns the harmonic mean into a power mean:
            E[i, j]⁻ᵖ = Σ_l (w_jl/W_j) (E[i, l] + 1/w_jl)⁻ᵖ. Large p tends to the shortest path.

    >>> import networkx
    >>> round(float(erdos_numbers(networkx.complete_graph(10))[0, 1]), 1)
    3.0

    Reference: G. Morrison, L. Dudte and L. Mahadevan, *Generalized Erdős numbers for network
    analysis* (2018).
    """
    options = {"tol": tol, "max_steps": max_steps, "accelerate": accelerate, "power": power}
    return entries(_NUMBERS, graph, rows, columns, pairs, **options)


def solve_erdos_numbers(
    graph: GraphLike,
    *,
    rows: Any = None,
    tol: Any = TOL,
    max_steps: Any = MAX_STEPS,
    accelerate: bool = True,
    power: Any = 1,
) -> Solution:
    """Like `erdos_numbers`, but it reports how the iteration went and never raises for that.

    `num_steps` and `residual` are those of the slowest row.

    >>> import networkx
    >>> bool(solve_erdos_numbers(networkx.path_graph(9), max_steps=2).converged)
    False
    """
    given = _NUMBERS.input(graph)
    rows, checks = given.select(rows)
    given.require_memory(2 if accelerate else PLAIN_ARRAYS, given.count(rows), remedy=FEWER)
    settings, sound = as_settings(given, tol, max_steps, power)
    evaluate = partial(given.evaluate, _solution, rows, settings, checks=checks + sound)
    solution: Solution = with_method(evaluate, (given.source, rows, settings), accelerate)
    return solution


def importance(
    graph: GraphLike,
    *,
    rows: Any = None,
    columns: Any = None,
    pairs: Any = None,
    tol: Any = TOL,
    max_steps: Any = MAX_STEPS,
    power: Any = 1,
) -> Float[Array, "..."]:
    """ψ[i, j] = 1/E[i, j], how important i is to j. It is 0 for j = i and across components.

    The arguments are those of `erdos_numbers`.

    >>> importance([[0, 2, 0], [2, 0, 0], [0, 0, 0]])[0].round(2).tolist()
    [0.0, 2.0, 0.0]
    """
    return entries(
        IMPORTANCE, graph, rows, columns, pairs, tol=tol, max_steps=max_steps, power=power
    )


def as_settings(given: Input, tol: Any, max_steps: Any, power: Any) -> tuple[Settings, list[Check]]:
    tol = without_gradient(as_number(tol, "tol", given.dtype))
    message = "tol must be at least 0 and below 1, but is {tol}"
    checks = [require((tol >= 0) & (tol < 1), message, tol=tol)]
    if not is_traced(max_steps):
        max_steps = as_count(max_steps, "max_steps", minimum=1)
    power = as_number(power, "power", given.dtype)
    if not is_traced(power) and power == 1:
        return Settings(tol, max_steps, None), checks
    value = without_gradient(power)
    message = f"power must be above 0 and at most {MAX_POWER}, but is {{power}}"
    checks.append(require((value > 0) & (value <= MAX_POWER), message, power=value))
    return Settings(tol, max_steps, power), checks


def _run(request: Request, tol: Any, max_steps: Any, power: Any, accelerate: bool = True) -> Any:
    settings, checks = as_settings(request.given, tol, max_steps, power)
    copies = 1 if accelerate else PLAIN_ARRAYS - 1
    evaluate = partial(request.evaluate, settings, checks=checks, copies=copies)
    return with_method(evaluate, (request.given.source, request.arrays, settings), accelerate)


def with_method(evaluate: Callable[..., Any], inputs: Any, accelerate: bool = True) -> Any:
    """For concrete `inputs`, Newton's method is compiled only once a graph needs it."""
    if not accelerate:
        return evaluate(method=PLAIN)
    if will_be_traced(inputs):
        return evaluate(method=TRACED)
    with suppress(_StalledError):
        return evaluate(method=WITHOUT_NEWTON)
    return evaluate(method=WITH_NEWTON)


def _prepare(
    adjacency: Adjacency, settings: Settings, method: Method
) -> tuple[Callable[[Array], tuple[Solution, list[Check]]], list[Check]]:
    links = without_loops(adjacency)
    scaled, unit, none_lost = normalized_whole(links)
    arcs, labels = scaled.sorted_arcs(), weak_labels(links)
    settings = settings._replace(max_steps=settings.max_steps.astype(jnp.int32))
    matrix_fits = links.num_nodes <= method.largest_matrix
    # A traced matrix seldom has equal weights, and it is the slowest input to compile.
    may_be_equal = method is not PLAIN and not (method is TRACED and isinstance(links, Matrix))

    def solve(targets: Int[Array, " rows"]) -> tuple[Solution, list[Check]]:
        problem = Problem(arcs, labels, targets, unit, *settings, matrix_fits, may_be_equal)
        return _solve(problem, method)

    return solve, [none_lost]


def _solve(problem: Problem, method: Method) -> tuple[Solution, list[Check]]:
    solution, checks = solve_implicitly(method.equation, problem), []
    if method is WITHOUT_NEWTON:
        stalls = stalled(problem, solution).any()
        checks.append(require(~stalls, "the iteration stalls", _StalledError))
    unknown = problem.unknowns(problem.targets)
    value = reciprocals(solution.value, unknown)
    largest = value.max()
    squares = check_finite(4 * largest**2, "the derivatives overflow; narrow the weights' range")
    value = differentiable_if(squares, value) / problem.unit
    overflow = f"the Erdős numbers overflow; rescale the weights{or_float64(value.dtype)}"
    checks.append(require(jnp.isfinite(largest / problem.unit), overflow))
    is_target = one_hot(problem.targets, problem.labels.size, bool)
    return Solution(
        jnp.where(unknown | is_target, value, jnp.inf),
        solution.converged.all(),
        solution.num_steps.max(),
        solution.residual.max(),
    ), checks


def _solution(
    adjacency: Adjacency, rows: Int[Array, "..."] | None, settings: Settings, *, method: Method
) -> tuple[Solution, list[Check]]:
    wanted = Rows.of(rows, adjacency.num_nodes)
    solve, checks = _prepare(adjacency, settings, method)
    solution, more = solve(wanted.nodes)
    return solution._replace(value=wanted.arrange(solution.value)), checks + more


def _number_rows(
    adjacency: Adjacency, settings: Settings, *, method: Method
) -> tuple[RowSolver, list[Check]]:
    solve, checks = _prepare(adjacency, settings, method)
    return lambda targets: _if_converged(*solve(targets), settings), checks


def _if_converged(
    solution: Solution, checks: list[Check], settings: Settings
) -> tuple[Array, list[Check]]:
    unfinished = (
        "Erdős numbers did not converge: after {steps} steps the residual is {residual:.3g} "
        "and tol is {tol:.3g}; "
    )
    details = {"steps": solution.num_steps, "residual": solution.residual, "tol": settings.tol}
    out_of_steps = solution.num_steps >= settings.max_steps
    remedies = [
        (out_of_steps, "raise max_steps or tol"),
        (
            ~out_of_steps,
            "even float64 cannot resolve that, so raise tol or narrow the weights' range",
        ),
    ]
    for applies, remedy in remedies:
        passed = solution.converged | ~applies
        checks.insert(-1, require(passed, unfinished + remedy, ConvergenceError, **details))
    return solution.value, checks


def importance_rows(
    adjacency: Adjacency, settings: Settings, *, method: Method
) -> tuple[RowSolver, list[Check]]:
    solve, checks = _number_rows(adjacency, settings, method=method)

    def invert(targets: Array) -> tuple[Array, list[Check]]:
        numbers, more = solve(targets)
        return reciprocals(numbers, (numbers > 0) & (numbers < jnp.inf)), more

    return invert, checks


_erdos = partial(
    PairMeasure,
    parameters=PARAMETERS,
    needs_undirected=True,
    arrays=2,
    row_is_target=True,
    run=_run,
)
_NUMBERS = declare(
    _erdos("erdos", erdos_numbers, large_is_close=False, unreached=math.inf, rows=_number_rows)
)
IMPORTANCE = declare(
    _erdos("importance", importance, large_is_close=True, unreached=0.0, rows=importance_rows)
)
