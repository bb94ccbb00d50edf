from functools import partial

import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pytest
import references
from hypothesis import given
from hypothesis import strategies as st
from references import PADDED_NODES, dense, matrices, padded

import jaxnet
from jaxnet import katz_similarity

LENGTH = 600


def log_katz(matrix, alpha):
    """(I + B)(I + B²)(I + B⁴)..., with every sum and product taken on logarithms."""

    def product(left, right):
        return np.logaddexp.reduce(left[:, :, None] + right[None], axis=1)

    with np.errstate(divide="ignore"):
        power, total = np.log(alpha * matrix), np.log(np.eye(len(matrix)))
    for _ in range(14):
        total, power = np.logaddexp(total, product(total, power)), product(power, power)
    return total


def log_katz_of_path(alpha):
    """From the first node, by the continued fraction for σ[0, j + 1] / σ[0, j]."""
    ratios = [0.0]
    for _ in range(LENGTH):
        ratios.append(alpha / (1 - alpha * ratios[-1]))
    return np.cumsum(np.log(ratios[:0:-1])) - np.log(alpha)


@given(matrices(directed=True), st.sampled_from([0, 1e-25, 1e-9, 0.05, 0.9]))
def test_small_graphs(matrix, fraction):
    """The smallest fractions underflow float32, so that the inverse gives way to steps."""
    size, alpha = len(matrix), np.float32(fraction / max(references.radius(matrix), 1))
    found = katz_similarity(padded(matrix, directed=True), alpha=alpha, log=True)
    np.testing.assert_allclose(found[:size, :size], log_katz(matrix, alpha), 1e-6, 2e-5)
    assert (found[:size, size:] == -np.inf).all()


@pytest.mark.parametrize("wide", [False, True])
def test_far_below_float64(wide):
    alphas = np.array([2.0**-40, 2.0**-5, 0.4375])
    with jax.enable_x64(wide):
        found = katz_similarity(nx.path_graph(LENGTH), alpha=alphas, rows=[0, -1], log=True)
    expected = np.array([log_katz_of_path(alpha) for alpha in alphas])
    assert expected.min() < -16_000
    tolerances = (1e-13, 1e-11) if wide else (2e-7, 2e-6)
    np.testing.assert_allclose(found, np.stack([expected, expected[:, ::-1]], 1), *tolerances)


@pytest.mark.unoptimized
def test_walks_that_shrink_and_then_grow():
    """The long way underflows float64 before it outgrows the short cut: right, or refused."""
    weights = np.array([1e-30] * 12 + [1e30] * 12)
    chain, first_row = np.diag(weights, k=1), partial(katz_similarity, rows=0, log=True)
    found = first_row(padded(chain, True), alpha=1.0)
    np.testing.assert_allclose(found[1:25], np.cumsum(np.log(weights)), 1e-6, 1e-4)
    chain[0, 24] = 1e-3
    with pytest.raises(ValueError, match="pass the range of float64"):
        first_row(padded(chain, True), alpha=1.0)
    with pytest.raises(ValueError, match="smallest weight underflows"):
        first_row(padded(chain, True), alpha=1e-20)


@pytest.mark.unoptimized
def test_derivatives_where_the_similarity_underflows():
    """Along a directed chain log σ is a sum of log αw, and a short cut adds its own walk."""
    nodes = np.arange(PADDED_NODES - 1)
    weights = np.array([*np.linspace(1, 2, nodes.size), 0, 0])
    graph = jaxnet.Graph.from_edges(
        [*nodes, 0, 20], [*nodes + 1, 2, 34], weights, num_nodes=36, directed=True
    )

    def far_end(weights, alpha):
        logs = katz_similarity(graph.with_weights(weights), alpha=alpha, rows=0, log=True)
        return logs[PADDED_NODES - 1]

    alpha = 1e-12
    by_weight, by_alpha = jax.jit(jax.grad(far_end, (0, 1)))(graph.weights, jnp.float32(alpha))
    short_cut = 1 / (alpha * weights[0] * weights[1])
    np.testing.assert_allclose(by_weight, [*1 / weights[:-2], short_cut, 0], 2e-4)
    np.testing.assert_allclose(by_alpha, nodes.size / alpha, 1e-5)


@pytest.mark.unoptimized
@pytest.mark.usefixtures("float64")
def test_second_derivatives_of_the_steps():
    matrix = dense(nx.gnp_random_graph(7, 0.3, seed=1, directed=True))
    matrix[:5, 5:] = 0
    reached = np.isfinite(log_katz(matrix, 0.3)[:3])
    assert 0.3 < reached.mean() < 1

    def by_iteration(scale):
        return katz_similarity(matrix * scale, alpha=0.3, rows=[0, 1, 2], log=True)[reached].sum()

    def by_inverse(scale):
        return jnp.log(jnp.linalg.inv(np.eye(7) - 0.3 * matrix * scale)[:3][reached]).sum()

    point, direction = np.random.default_rng(0).uniform(0.5, 1, (2, 7, 7))
    found, expected = (
        jax.jit(lambda f=f: jax.jvp(jax.grad(f), (point,), (direction,)))()
        for f in (by_iteration, by_inverse)
    )
    np.testing.assert_allclose(found, expected, 1e-9, 1e-12)
