"""Members of a `vmap` share their loops, and still get what they would get alone."""

from functools import partial

import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pytest
from references import assert_close

import jaxnet
from jaxnet.core.lockstep import batch_max, fall_back, while_any

pytestmark = pytest.mark.unoptimized


def test_the_largest_is_taken_over_every_vmap_around_it():
    counts = np.array([[3, 9], [4, 1]])
    assert batch_max(jnp.int32(5)) == 5
    assert jax.vmap(jax.vmap(batch_max), out_axes=None)(counts).tolist() == [9, 9]
    assert jax.vmap(batch_max, out_axes=None)(np.zeros(0, bool)).tolist() is False


def test_a_shared_loop_selects_nothing_and_a_shared_branch_runs_one_side():
    def settle(start):
        return while_any(lambda x: x > 0, lambda x: jnp.maximum(x - 1, 0), start)

    starts, taken = np.array([2, 7]), []
    assert jax.vmap(settle)(starts).tolist() == [0, 0]
    assert "select" not in jax.jit(jax.vmap(settle)).lower(starts).as_text()

    def halve(x):
        def general():
            jax.debug.callback(lambda: taken.append(True))
            return x / 2

        return fall_back(x > 10, general, lambda: x * 0.5)

    assert jax.vmap(jax.grad(halve))(np.array([1.0, 2.0])).tolist() == [0.5, 0.5]
    assert not taken
    assert jax.vmap(halve)(np.array([1.0, 20.0])).tolist() == [0.5, 10]
    assert taken


def searches(graph):
    return jaxnet.search(jax.random.key(0), graph, np.zeros(90), [[1, 2, 3]], [60]).path


def epidemic(graph):
    return jaxnet.mean_infection_time(
        jax.random.key(0), graph, runs=2, recovery_rate=0.5, sources=[0, 5]
    )


@pytest.mark.parametrize(
    "measure",
    [
        jaxnet.spectral_radius,
        jaxnet.betweenness_centrality,
        searches,
        pytest.param(epidemic, marks=pytest.mark.slow),
        pytest.param(partial(jaxnet.erdos_numbers, rows=[0, 7]), marks=pytest.mark.slow),
    ],
)
def test_quick_members_do_not_change_while_they_wait_for_slow_ones(measure):
    dense = nx.gnp_random_graph(90, 0.5, seed=0)
    graphs = jaxnet.stack([nx.star_graph(89), nx.path_graph(90), dense, nx.empty_graph(90)])
    together = jax.jit(jax.vmap(measure))(graphs)
    assert_close(together, jax.jit(lambda batch: jax.lax.map(measure, batch))(graphs), 2e-5)
