"""Erdős numbers and their derivatives by exact elimination, for rows where iteration stalls.

The map G is concave in z = E⁻ᵖ, so Newton's steps fall monotonically to the solution, and a small
relative step bounds the relative error. Each adds and multiplies only positive numbers, so it is
accurate however weak a link is.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float

from jaxnet.core.arithmetic import reciprocals
from jaxnet.core.blocks import fold_blocks
from jaxnet.core.lockstep import fall_back, while_any
from jaxnet.core.precision import widened
from jaxnet.graph.adjacency import strengths
from jaxnet.graph.labelling import until_unchanged
from jaxnet.proximity import erdos_equation
from jaxnet.proximity.erdos_equation import Problem
from jaxnet.solvers.elimination import Elimination, Systems, is_forest
from jaxnet.solvers.fixed_point import Solution, cast
from jaxnet.solvers.handover import only_if
from jaxnet.solvers.implicit import Equation
from jaxnet.solvers.linear import PerRow, Solved
from jaxnet.solvers.m_matrix import DENSE_LIMIT

Result = TypeVar("Result")

NEWTON_STEPS = 100
SETTLED = 1e-5
"""After a Newton step this small, neighbours agree as closely as the derivatives need."""
FEWEST_STEPS, FOREST_STEPS = 200, 400
STEPS_WHILE_COMPILING, TERMS_WHILE_COMPILING = 5000, 5e8
"""Iterating this long, over this many arcs in all, is quicker than compiling Newton's method."""
LOG_RANGE = 650
BLOCK_ENTRIES = 2**18


def _can_eliminate(problem: Problem) -> Bool[Array, ""]:
    return is_forest(problem.arcs, problem.labels) | problem.matrix_fits


def _on_a_budget(problem: Problem, *, compiled: bool = True) -> Problem:
    """The problem with no more iteration than would cost as much as Newton's method."""
    arcs = problem.arcs
    size, num_arcs = float(arcs.num_nodes), jnp.sign(arcs.weights).sum() + 1
    budget = jnp.where(is_forest(arcs, problem.labels), FOREST_STEPS, size**3 / 4 / num_arcs)
    budget = jnp.maximum(budget, FEWEST_STEPS)
    if not compiled:
        while_compiling = TERMS_WHILE_COMPILING / problem.targets.size / num_arcs
        budget = jnp.maximum(budget, jnp.minimum(while_compiling, STEPS_WHILE_COMPILING))
    budget = jnp.minimum(budget, 2.0**30).astype(jnp.int32)
    if problem.power is not None:
        # Where a high power may take z out of float64's range, Newton's steps come last.
        weakest = jnp.where(arcs.weights > 0, arcs.weights, 1).min()
        in_range = (problem.power + 1) * (jnp.log(size * num_arcs) - jnp.log(weakest)) < LOG_RANGE
        budget = jnp.maximum(budget, jnp.where(in_range, 0, problem.max_steps - NEWTON_STEPS))
    budget = jnp.where(_can_eliminate(problem), budget, problem.max_steps)
    return replace(problem, max_steps=jnp.minimum(budget, problem.max_steps))


def stalled(problem: Problem, solution: Solution) -> Bool[Array, " rows"]:
    """The rows that the iteration has left for Newton's method."""
    unfinished = ~solution.converged & (solution.num_steps < problem.max_steps)
    return unfinished & _can_eliminate(problem)


def _by_iteration(problem: Problem) -> Solution:
    return erdos_equation.solve(_on_a_budget(problem, compiled=False), accelerate=True)


def _solve(problem: Problem) -> Solution:
    iterated = erdos_equation.solve(_on_a_budget(problem), accelerate=True)
    return _finish_rows(_newton, problem, iterated, stalled(problem, iterated))


def _linearize(problem: Problem, importance: Array, transposed: bool) -> PerRow:
    def eliminate(rhs: Array, iterated: Solved) -> Solved:
        wanted = ~iterated[1] & _can_eliminate(problem)
        exactly = partial(_eliminate_linearized, transposed=transposed)
        return _finish_rows(exactly, problem, iterated, wanted, (importance, rhs))

    operator = erdos_equation.linearize(_on_a_budget(problem), importance, transposed)
    return operator._replace(eliminate=eliminate)


def _finish_rows(
    solve: Callable[..., Result],
    problem: Problem,
    iterated: Result,
    wanted: Bool[Array, " rows"],
    inputs: Any = None,
) -> Result:
    """`iterated`, with its `wanted` rows from `solve(problem, elimination, wanted, columns)`.

    The columns are rows of `inputs`, or else of `iterated`. A few at a time go to float64, and are
    written back in place, so that no second result takes memory.
    """
    count = wanted.size
    width = min(count, max(1, BLOCK_ENTRIES // problem.arcs.weights.size))
    # Whole blocks do not overlap, so no row is tried twice.
    (pending,) = jnp.nonzero(wanted, size=count + -count % width, fill_value=count)

    def in_float64(problem: Problem, wanted: Array, block: Any) -> Any:
        wide = widened(problem)
        elimination = Elimination.of(wide.arcs, wide.labels, matrix_fits=wide.matrix_fits)
        found = solve(wide, elimination, wanted, jax.tree.map(jnp.transpose, block))
        return jax.tree.map(jnp.transpose, found)

    def finish_block(results: Any, _: Array, rows: Array) -> Any:
        targets, block = jax.tree.map(
            lambda part: jnp.take(part, rows, axis=0, mode="clip"),
            (problem.targets, results if inputs is None else inputs),
        )
        real = rows < count
        found = only_if(real.any(), in_float64, replace(problem, targets=targets), real, block)
        return jax.tree.map(lambda old, new: old.at[rows].set(new, mode="drop"), results, found)

    return fall_back(
        wanted.any(), lambda: fold_blocks(finish_block, iterated, pending, width), lambda: iterated
    )


def _linearized(problem: Problem, numbers: Float[Array, "nodes columns"], rhs: Array) -> Systems:
    """The transpose of W·(I - G') in z. A node without an equation has E = 0, and only absorbs."""
    arcs, power = problem.arcs, 1 if problem.power is None else problem.power
    weights = arcs.weights[:, None]
    log_pull = -(power + 1) * jnp.log1p(1 / (weights * arcs.at_senders(numbers)))
    leak = arcs.sum_by_sender(-weights * jnp.expm1(log_pull))
    return Systems(weights * jnp.exp(log_pull), jnp.where(numbers > 0, leak, 1), rhs)


def _path_lengths(problem: Problem, wanted: Bool[Array, " columns"]) -> Array:
    """A lower bound on E, at which Newton's steps may start."""
    arcs = problem.arcs

    def relax(lengths: Array) -> Array:
        return lengths.at[arcs.senders].min(arcs.at_receivers(lengths) + 1 / arcs.weights[:, None])

    unknown = problem.unknowns(problem.targets).T & wanted[None, :]
    return until_unchanged(relax, jnp.where(unknown, jnp.inf, 0).astype(arcs.weights.dtype))


def _newton(
    problem: Problem, elimination: Elimination, wanted: Array, iterated: Solution
) -> Solution:
    arcs, power = problem.arcs, 1 if problem.power is None else problem.power
    weights, shortest = arcs.weights[:, None], _path_lengths(problem, wanted)
    unknown = shortest > 0
    last_step = jnp.minimum(problem.max_steps, iterated.num_steps + NEWTON_STEPS)

    def going_on(state: Solution) -> Array:
        unsettled = state.residual > jnp.minimum(problem.tol, SETTLED)
        return wanted & unsettled & (state.num_steps < last_step)

    def step(state: Solution) -> Solution:
        active, numbers = going_on(state), state.value
        onward = weights / (1 + weights * arcs.at_receivers(numbers))
        inflow = arcs.sum_by_sender(onward ** (power + 1))
        powers = elimination.solve(_linearized(problem, numbers, inflow), active, transposed=True)
        moved = jnp.where(unknown, jnp.maximum(powers ** (-1 / power), shortest), 0)
        # The bound on the error is one on z, and it is lost if terms underflow.
        change = abs(moved - numbers) / jnp.minimum(moved, numbers) * jnp.maximum(power, 1)
        in_range = ((power + 1) * jnp.log(moved) < LOG_RANGE) & (powers < jnp.inf)
        residual = jnp.where(unknown, jnp.where(in_range, change, jnp.nan), 0).max(axis=0)
        return state._replace(
            value=jnp.where(active[None, :] & ~jnp.isnan(residual)[None, :], moved, numbers),
            num_steps=state.num_steps + active.astype(jnp.int32),
            residual=jnp.where(active, residual, state.residual),
        )

    start = cast(iterated, jnp.float64)
    numbers = jnp.maximum(reciprocals(start.value, unknown & (start.value > 0)), shortest)
    start = start._replace(value=numbers, residual=jnp.full_like(start.residual, jnp.inf))
    found = while_any(lambda state: going_on(state).any(), step, start)
    residual = jnp.where(jnp.isnan(found.residual), jnp.inf, found.residual)
    solution = Solution(
        reciprocals(found.value, unknown), residual <= problem.tol, found.num_steps, residual
    )
    return cast(solution, iterated.value.dtype)


def _eliminate_linearized(
    problem: Problem,
    elimination: Elimination,
    wanted: Bool[Array, " columns"],
    columns: tuple[Array, Array],
    *,
    transposed: bool,
) -> Solved:
    importance, given = widened(columns)
    unknown = problem.unknowns(problem.targets).T
    total = strengths(problem.arcs)[:, None]
    # dz/dy, up to a constant.
    slope = 1 if problem.power is None else jnp.where(unknown, importance, 1) ** (problem.power - 1)
    scale = total * slope * importance
    before, after = (1 / slope, scale) if transposed else (scale, 1 / slope)
    rhs = jnp.where(unknown, before * given, 0)
    systems = _linearized(problem, reciprocals(importance, unknown), rhs)
    values = after * elimination.solve(systems, wanted, transposed=not transposed)
    values = jnp.where(unknown, values, given).astype(columns[1].dtype)
    return values, jnp.isfinite(values).all(axis=0)


class Method(NamedTuple):
    equation: Equation
    largest_matrix: int


_EQUATION = Equation(erdos_equation.change, _solve, _linearize)
TRACED = Method(_EQUATION, DENSE_LIMIT // 2)
"""Its program reserves the memory of a matrix, whether the graph will need it or not."""
WITH_NEWTON = Method(_EQUATION, DENSE_LIMIT)
WITHOUT_NEWTON = Method(_EQUATION._replace(solve=_by_iteration), DENSE_LIMIT)
"""The same up to the first `stalled` row, and quicker to compile."""
PLAIN = TRACED._replace(
    equation=_EQUATION._replace(solve=partial(erdos_equation.solve, accelerate=False))
)
