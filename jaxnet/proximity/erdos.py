"""Generalized Erdős numbers."""

from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float, Int

from jaxnet.core.arguments import as_count, as_number
from jaxnet.core.arithmetic import reciprocals
from jaxnet.core.checks import Check, ConvergenceError, check_finite, require
from jaxnet.core.precision import or_float64
from jaxnet.core.tracing import is_traced, without_gradient
from jaxnet.graph.adjacency import (
    Adjacency,
    normalized_whole,
    undirected,
    without_loops,
)
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.labelling import weak_labels
from jaxnet.graph.measure import FEWER_ROWS, Input, Kernel
from jaxnet.graph.rows import Rows
from jaxnet.proximity.erdos_equation import Problem
from jaxnet.proximity.erdos_newton import (
    PLAIN,
    TRACED,
    WITH_NEWTON,
    WITHOUT_NEWTON,
    Method,
    stalled,
)
from jaxnet.solvers.fixed_point import Solution
from jaxnet.solvers.implicit import solve_implicitly
from jaxnet.solvers.refusal import differentiable_if

TOL = 0.005
MAX_STEPS = 200_000
MAX_POWER = 1000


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
    tol: Any = TOL,
    max_steps: Any = MAX_STEPS,
    accelerate: bool = True,
    power: Any = 1,
) -> Float[Array, "... nodes"]:
    """E[i, j], the closeness from node j to the target i. Small is close.

    E[i, i] = 0, and otherwise E[i, j] = W_j / Σ_l w_jl / (E[i, l] + 1/w_jl), with W_j the total
    weight at j. Self-loops are ignored, and E is infinite across components.

    Args:
        graph: Undirected, weighted or not.
        rows: Compute only these targets, in time and memory that grow with the edges.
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
    return _evaluate(converged_numbers, graph, rows, accelerate, tol, max_steps, power)  # type: ignore[no-any-return]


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
    return _evaluate(_solution, graph, rows, accelerate, tol, max_steps, power)  # type: ignore[no-any-return]


def importance(
    graph: GraphLike,
    *,
    rows: Any = None,
    tol: Any = TOL,
    max_steps: Any = MAX_STEPS,
    power: Any = 1,
) -> Float[Array, "... nodes"]:
    """ψ[i, j] = 1/E[i, j], how important i is to j. It is 0 for j = i and across components.

    The arguments are those of `erdos_numbers`.

    >>> importance([[0, 2, 0], [2, 0, 0], [0, 0, 0]])[0].round(2).tolist()
    [0.0, 2.0, 0.0]
    """
    return _evaluate(importances, graph, rows, True, tol, max_steps, power)  # type: ignore[no-any-return]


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


def _evaluate(
    kernel: Kernel[Any], graph: GraphLike, rows: Any, accelerate: bool, *options: Any
) -> Any:
    given = Input(graph)
    rows, checks = given.select(rows)
    given.require_memory(2 if accelerate else 12, rows, remedy=FEWER_ROWS)
    settings, sound = as_settings(given, *options)
    if not accelerate:
        return given.evaluate(kernel, rows, settings, checks=checks + sound, method=PLAIN)
    return evaluate_accelerated(given, kernel, rows, settings, checks=checks + sound)


def evaluate_accelerated(
    given: Input, kernel: Kernel[Any], *arrays: Any, checks: list[Check]
) -> Any:
    """For concrete input, Newton's steps are compiled only once a graph needs them."""
    evaluate = partial(given.evaluate, kernel, *arrays, checks=checks)
    # Inside `jit` even a constant is traced as soon as it is put on the device.
    if is_traced((given.source, arrays, jax.device_put(0))):
        return evaluate(method=TRACED)
    with suppress(_StalledError):
        return evaluate(method=WITHOUT_NEWTON)
    return evaluate(method=WITH_NEWTON)


def _solution(
    adjacency: Adjacency, rows: Int[Array, "..."] | None, settings: Settings, *, method: Method
) -> tuple[Solution, list[Check]]:
    adjacency, checks = undirected(adjacency, "erdos_numbers")
    wanted = Rows.of(rows, adjacency.num_nodes)
    targets, nodes = wanted.nodes, jnp.arange(adjacency.num_nodes, dtype=jnp.int32)
    links = without_loops(adjacency)
    scaled, unit, none_lost = normalized_whole(links)
    checks.append(none_lost)
    settings = settings._replace(max_steps=settings.max_steps.astype(jnp.int32))
    matrix_fits = links.num_nodes <= method.largest_matrix
    problem = Problem(
        scaled.sorted_arcs(), weak_labels(links), targets, unit, *settings, matrix_fits
    )
    solution = solve_implicitly(method.equation, problem)
    if method is WITHOUT_NEWTON:
        checks.append(
            require(~stalled(problem, solution).any(), "the iteration stalls", _StalledError)
        )
    unknown = problem.unknowns(targets)
    value = reciprocals(solution.value, unknown)
    squares = check_finite(
        4 * value.max() ** 2, "the derivatives overflow; narrow the weights' range"
    )
    value = differentiable_if(squares, value) / unit
    overflow = f"the Erdős numbers overflow; rescale the weights{or_float64(value.dtype)}"
    checks.append(require(jnp.isfinite(value).all(), overflow))
    value = jnp.where(unknown | (targets[:, None] == nodes[None, :]), value, jnp.inf)
    return Solution(
        wanted.arrange(value),
        solution.converged.all(),
        solution.num_steps.max(),
        solution.residual.max(),
    ), checks


def converged_numbers(
    adjacency: Adjacency, rows: Array | None, settings: Settings, *, method: Method
) -> tuple[Array, list[Check]]:
    solution, checks = _solution(adjacency, rows, settings, method=method)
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


def importances(
    adjacency: Adjacency, rows: Array | None, settings: Settings, *, method: Method
) -> tuple[Array, list[Check]]:
    numbers, checks = converged_numbers(adjacency, rows, settings, method=method)
    return reciprocals(numbers, (numbers > 0) & (numbers < jnp.inf)), checks
