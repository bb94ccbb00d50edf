"""Importance, power means and self-consistent Erdős numbers."""

import jax
import networkx as nx
import numpy as np
import pytest
import references
from hypothesis import given
from hypothesis import strategies as st
from references import KARATE, KITE, assert_close, dense, matrices, on_padded, random_matrix
from scipy.sparse.csgraph import connected_components, shortest_path
from scipy.special import logsumexp

import jaxnet


def iterate(matrix, step):
    """Plain steps on each component, from E = 1."""
    matrix = matrix - np.diag(np.diag(matrix))
    count, labels = connected_components(matrix > 0)
    result = np.where(np.eye(len(matrix)), 0, np.inf)
    for nodes in (np.flatnonzero(labels == label) for label in range(count)):
        part, numbers = matrix[np.ix_(nodes, nodes)], 1 - np.eye(len(nodes))
        while len(nodes) > 1:
            with np.errstate(divide="ignore", invalid="ignore"):
                before, numbers = numbers, step(part, numbers)
            np.fill_diagonal(numbers, 0)
            if (abs(numbers - before) <= 1e-10 * numbers).all():
                break
        result[np.ix_(nodes, nodes)] = numbers
    return result


def with_power(matrix, power):
    def step(part, numbers):
        logs = np.log(part / part.sum(axis=1, keepdims=True))[None]
        logs = logs - power * np.log(numbers[:, None, :] + 1 / part[None])
        return np.exp(-logsumexp(logs, axis=2) / power)

    return iterate(matrix, step)


def self_consistent(matrix):
    def step(part, numbers):
        terms = part[None] / (numbers[:, None, :] + numbers.T[None])
        terms = np.where(np.eye(len(part))[:, None, :], part[None] ** 2, terms)
        return part.sum(axis=1) / terms.sum(axis=2)

    return iterate(matrix, step)


def small_matrices():
    return st.builds(
        random_matrix,
        st.integers(0, 10**6),
        st.integers(1, 10),
        st.sampled_from([2, 4]),
        loops=st.booleans(),
    )


@given(matrices())
def test_importance_is_the_reciprocal(matrix):
    numbers = references.erdos(matrix)
    expected = np.divide(1, numbers, where=numbers > 0, out=np.zeros_like(numbers))
    assert_close(on_padded(jaxnet.importance, matrix), expected, 0.0051)


def test_reference_values_at_power_two():
    assert_close(on_padded(jaxnet.erdos_numbers, KARATE, power=2, tol=1e-7)[0, 33], 4.558870, 1e-6)
    assert_close(on_padded(jaxnet.erdos_numbers, KITE, power=2, tol=1e-7)[0, 1], 0.608959, 2e-6)


@given(small_matrices(), st.sampled_from([0.3, 0.999, 2, 7, 50, 1000]))
def test_the_tolerance_is_a_bound_at_every_power(matrix, power):
    assert_close(
        on_padded(jaxnet.erdos_numbers, matrix, power=power), with_power(matrix, power), 0.0051
    )


@pytest.mark.slow
def test_large_powers_give_shortest_paths():
    matrix = random_matrix(0, 90, 4)
    lengths = shortest_path(np.divide(1, matrix, where=matrix > 0, out=0 * matrix))
    assert_close(jaxnet.erdos_numbers(matrix, power=1000), lengths, 0.03)
    for power in (0.05, 0.5, 3, 20):
        loose, tight = (jaxnet.erdos_numbers(matrix, power=power, tol=tol) for tol in (5e-3, 1e-7))
        assert_close(loose, tight, 0.0051)
        assert (tight >= lengths * (1 - 1e-6)).all()


@pytest.mark.usefixtures("float64")
def test_derivatives_by_the_power_and_by_absent_edges():
    direction = 1 - np.eye(4)

    @jax.jit
    @jax.value_and_grad
    def total(point):
        return jaxnet.erdos_numbers(KITE + point[1] * direction, power=point[0], tol=1e-12).sum()

    for power in (1.0, 2.0, 30.0):
        point = np.array([power, 0])
        for axis, slope in zip(np.eye(2), total(point)[1], strict=True):
            values = [total(point + step * axis)[0] for step in (0, 1e-5, 2e-5)]
            assert_close(slope, np.dot([-1.5, 2, -0.5], values) / 1e-5, 1e-5)


@pytest.mark.parametrize("power", [0, -1, np.nan, 1e4])
def test_bad_powers(power):
    with pytest.raises(ValueError, match="power must be above 0"):
        jaxnet.erdos_numbers(KITE, power=power)


@given(small_matrices())
def test_self_consistent_numbers(matrix):
    actual = on_padded(jaxnet.self_consistent_erdos_numbers, matrix)
    assert_close(actual, self_consistent(matrix), 1e-5)


@pytest.mark.slow
def test_self_consistent_numbers_on_very_uneven_weights():
    """Too slow for the reference to solve, so they are put into the equation."""
    matrix = random_matrix(1, 100, 4, spread=2)
    numbers = np.asarray(jaxnet.self_consistent_erdos_numbers(jaxnet.as_graph(matrix)), float)
    for i, j in np.argwhere((numbers > 0) & (numbers < np.inf))[::50]:
        others = [node for node in np.flatnonzero(matrix[j]) if node != i]
        inflow = matrix[i, j] ** 2 + sum(
            matrix[j, others] / (numbers[i, others] + numbers[others, j])
        )
        assert_close(numbers[i, j] * inflow, matrix[j].sum(), 1e-5)


def test_self_consistent_reference_values():
    for unit in (1, 1e-20):
        numbers = on_padded(jaxnet.self_consistent_erdos_numbers, KARATE * unit)
        assert_close(numbers[0, 33] * unit, 23.572648, 1e-6)
    complete = dense(nx.complete_graph(20))
    assert_close(on_padded(jaxnet.self_consistent_erdos_numbers, complete), 10 * complete, 1e-6)
