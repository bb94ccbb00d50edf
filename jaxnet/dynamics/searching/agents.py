"""Many searching agents in one loop, in time that follows the arcs they look at.

An agent works in a lane, and each turn of the loop looks at `WIDTH` neighbours in every lane. So
no agent waits for another's hub, and a lane whose agent is done takes the next from the queue.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from jaxnet.core.hardware import Tuning, tuned
from jaxnet.core.indexing import IN_BOUNDS, take
from jaxnet.core.lockstep import while_any
from jaxnet.core.precision import epsilon
from jaxnet.graph.adjacency import Adjacency

WIDTH = 16
FEWEST_LANES = 16
NO_NODE = -1
TIE_ROUNDINGS = 32

# A neighbour's rank is the sum of these. Only those of the highest rank are candidates.
KNOWN, UNVISITED, TARGET = 1, 2, 4
NO_RANK = -1


class NeighbourLists(NamedTuple):
    """The graph in CSR form: node v's neighbours are `neighbours[first[v]:first[v + 1]]`."""

    first: Int[Array, " nodes+1"]
    neighbours: Int[Array, " arcs"]
    degrees: Int[Array, " nodes"]
    """These count a self-loop, as everywhere, although it is no step."""

    @classmethod
    def of(cls, adjacency: Adjacency) -> "NeighbourLists":
        arcs = adjacency.sorted_arcs()
        present = arcs.weights > 0
        is_step = (present & (arcs.senders != arcs.receivers)).astype(jnp.int32)
        place = jnp.where(is_step, jnp.cumsum(is_step, dtype=jnp.int32) - 1, is_step.size)
        return cls(
            jnp.pad(jnp.cumsum(arcs.sum_by_sender(is_step), dtype=jnp.int32), (1, 0)),
            jnp.zeros_like(arcs.receivers).at[place].set(arcs.receivers),
            arcs.sum_by_sender(present.astype(jnp.int32)),
        )


class SearchProblem(NamedTuple):
    """The inputs of all searches. Agent a follows the row `rows[a]` of the guidance."""

    key: Array
    lists: NeighbourLists
    guidance: Float[Array, "targets nodes"]
    rows: Int[Array, " agents"]
    sources: Int[Array, " agents"]
    targets: Int[Array, " agents"]
    temperature: Float[Array, ""]


class _Choice(NamedTuple):
    """A draw among the neighbours that an agent has seen so far from its present node."""

    node: Int[Array, " lanes"]
    rank: Int[Array, " lanes"]
    score: Float[Array, " lanes"]
    """The highest among the candidates."""
    mass: Float[Array, " lanes"]
    """The sum of the candidates' odds, relative to that of the highest score."""


class _Lanes(NamedTuple):
    agent: Int[Array, " lanes"]
    """Past the last agent, the lane is idle."""
    node: Int[Array, " lanes"]
    hops: Int[Array, " lanes"]
    seen: Int[Array, " lanes"]
    """Neighbours of `node` that have been looked at."""
    turns: Int[Array, " lanes"]
    """The agent's own turns, which number its random draws."""
    choice: _Choice


class _State(NamedTuple):
    lanes: _Lanes
    visitors: Int[Array, "lanes nodes"]
    """The last agent of each lane to visit each node, so nothing is cleared between agents."""
    paths: Int[Array, "agents steps"]


def walk(problem: SearchProblem, max_hops: int, revisit: bool) -> Int[Array, "agents max_hops+1"]:
    """The nodes that each agent visits, then `NO_NODE`."""
    num_agents, num_nodes = problem.sources.size, problem.lists.degrees.size
    paths = jnp.full((num_agents, max_hops + 1), NO_NODE, jnp.int32).at[:, 0].set(problem.sources)
    if not num_agents or not max_hops:
        return paths

    def count_lanes(tuning: Tuning) -> int:
        memory_allows = max(FEWEST_LANES, 64 * tuning.block_entries // num_nodes)
        return min(num_agents, memory_allows, tuning.block_entries // (8 * WIDTH))

    def run(num_lanes: int) -> Array:
        lanes = _starting(problem, jnp.arange(num_lanes, dtype=jnp.int32))
        visitors = jnp.full((num_lanes, 0 if revisit else num_nodes), -1, jnp.int32)
        return while_any(
            lambda state: (state.lanes.agent < num_agents).any(),
            lambda state: _turn(problem, state),
            _State(lanes, visitors, paths),
        ).paths

    return tuned(count_lanes, run)


def _starting(problem: SearchProblem, agents: Int[Array, " lanes"]) -> _Lanes:
    zeros, source = jnp.zeros_like(agents), problem.sources.at[agents].get(mode="clip")
    return _Lanes(agents, source, zeros, zeros, zeros, _no_choice(problem, source))


def _no_choice(problem: SearchProblem, nodes: Int[Array, " lanes"]) -> _Choice:
    zeros = jnp.zeros(nodes.shape, problem.guidance.dtype)
    return _Choice(nodes, jnp.full_like(nodes, NO_RANK), zeros, zeros)


def _turn(problem: SearchProblem, state: _State) -> _State:
    """Every agent looks at some more neighbours, and steps on if those were the last."""
    lanes, visitors, paths = state
    (num_agents, num_steps), first = paths.shape, problem.lists.first
    target = problem.targets.at[lanes.agent].get(mode="clip")
    if visitors.size:
        here = jnp.arange(lanes.node.size, dtype=jnp.int32), lanes.node
        visitors = visitors.at[here].set(lanes.agent, **IN_BOUNDS)

    start, end = take(first, lanes.node) + lanes.seen, take(first, lanes.node + 1)
    slots = start[None, :] + jnp.arange(WIDTH, dtype=jnp.int32)[:, None]
    neighbours = problem.lists.neighbours.at[slots].get(mode="clip")
    ranks, scores = _judge(problem, lanes.agent, target, neighbours, visitors)
    ranks = jnp.where(slots < end[None, :], ranks, NO_RANK)
    luck = jax.vmap(_uniform, (None, 0, 0))(problem.key, lanes.agent, lanes.turns)
    choice = _choose(lanes.choice, neighbours, ranks, scores, problem.temperature, luck)

    stays = (lanes.node == target) | (start == end)
    steps = ~stays & ((start + WIDTH >= end) | (choice.rank >= TARGET))
    hops = lanes.hops + steps.astype(jnp.int32)
    paths = paths.at[lanes.agent, jnp.where(steps, hops, num_steps)].set(choice.node, mode="drop")
    going_on = _Lanes(
        lanes.agent,
        jnp.where(steps, choice.node, lanes.node),
        hops,
        jnp.where(steps, 0, lanes.seen + WIDTH),
        lanes.turns + 1,
        _select(steps, _no_choice(problem, choice.node), choice),
    )
    done = stays | (going_on.node == target) | (hops == num_steps - 1) | (lanes.agent == num_agents)
    queued = lanes.agent.max() + jnp.cumsum(done, dtype=jnp.int32)
    fresh = _starting(problem, jnp.minimum(queued, num_agents))
    return _State(_select(done, fresh, going_on), visitors, paths)


def _judge(
    problem: SearchProblem,
    agents: Int[Array, " lanes"],
    targets: Int[Array, " lanes"],
    neighbours: Int[Array, "width lanes"],
    visitors: Int[Array, "lanes nodes"],
) -> tuple[Int[Array, "width lanes"], Float[Array, "width lanes"]]:
    """Each neighbour's rank, and the score that decides within a rank."""
    rows = problem.rows.at[agents].get(mode="clip")
    guidance = problem.guidance.at[rows[None, :], neighbours].get(**IN_BOUNDS)
    known = ~jnp.isnan(guidance)
    ranks = _points(known, KNOWN) + _points(neighbours == targets[None, :], TARGET)
    if visitors.size:
        lane = jnp.arange(agents.size, dtype=jnp.int32)[None, :]
        last_visitor = visitors.at[lane, neighbours].get(**IN_BOUNDS)
        ranks += _points(last_visitor != agents[None, :], UNVISITED)
    degrees = take(problem.lists.degrees, neighbours).astype(guidance.dtype)
    return ranks, jnp.where(known, guidance, degrees)


def _choose(
    earlier: _Choice,
    neighbours: Int[Array, "width lanes"],
    ranks: Int[Array, "width lanes"],
    scores: Float[Array, "width lanes"],
    temperature: Float[Array, ""],
    luck: Float[Array, " lanes"],
) -> _Choice:
    """Reservoir sampling: the earlier choice competes with the odds of all that it has beaten."""
    masses = jnp.ones_like(scores)
    nodes, ranks, scores, masses = (
        jnp.concatenate([old[None, :], new])
        for old, new in zip(earlier, (neighbours, ranks, scores, masses), strict=True)
    )
    rank = ranks.max(axis=0, keepdims=True)
    score = jnp.where(ranks == rank, scores, -jnp.inf).max(axis=0, keepdims=True)
    # Ties are set apart, since at temperature 0, or among infinities, the formula gives NaN.
    is_tied = (scores == score) | (temperature == 0) & _differ_by_rounding(scores, score)
    odds = jnp.where(is_tied, 1, jnp.exp((scores - score) / temperature))
    odds = jnp.where(ranks == rank, masses * odds, 0)
    running = jnp.cumsum(odds, axis=0)
    begun = (odds > 0) & (running - odds <= luck.astype(odds.dtype)[None, :] * running[-1:])
    winner = jnp.where(begun, lax.broadcasted_iota(jnp.int32, odds.shape, 0), 0).max(axis=0)
    node = jnp.take_along_axis(nodes, winner[None, :], axis=0)
    return _Choice(node[0], rank[0], score[0], running[-1])


def _differ_by_rounding(scores: Array, best: Array) -> Array:
    """A GPU adds in another order in every run, which must not decide between equal neighbours."""
    return best - scores < TIE_ROUNDINGS * epsilon(scores.dtype) * abs(best)


def _uniform(key: Array, agent: Array, turn: Array) -> Float[Array, ""]:
    """An agent's draws do not depend on its lane, and so not on the device."""
    own = jax.random.fold_in(jax.random.fold_in(key, agent), turn)
    return jax.random.uniform(own, dtype=jnp.float32)


def _points(condition: Bool[Array, "..."], points: int) -> Int[Array, "..."]:
    return condition.astype(jnp.int32) * points


def _select(condition: Bool[Array, " lanes"], chosen: Any, otherwise: Any) -> Any:
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), chosen, otherwise)
