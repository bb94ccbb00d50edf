"""Every smooth measure from its definition, in decimals of 140 digits, for small connected graphs.

No weak link makes these lose a digit that matters, not even in their finite differences.
"""

from decimal import Decimal, localcontext
from functools import cache
from itertools import combinations

import numpy as np

DIGITS = 140
STEP = Decimal("1e-22")
SETTLED = Decimal("1e-45")
"""Newton's method has doubled the digits by the time that its step is this small."""


def evaluate(measure, matrix):
    with localcontext(prec=DIGITS):
        return np.asarray(measure(_decimals(matrix)), float)


def linearize(measure, matrix, directions):
    """The value, and its derivatives by a step that is tiny beside the weakest link."""
    with localcontext(prec=DIGITS):
        step = STEP * Decimal(matrix[matrix > 0].min())
        here = measure(_decimals(matrix))
        moved = [measure(_decimals(matrix) + step * _decimals(way)) for way in directions]
        return np.asarray(here, float), np.array([(there - here) / step for there in moved], float)


def _decimals(array):
    return np.vectorize(Decimal)(np.asarray(array, float))


def _identity(size):
    return _decimals(np.eye(size))


def _solve(matrix, rhs):
    size = len(matrix)
    table = np.column_stack([matrix, rhs])
    for k in range(size):
        best = k + abs(table[k:, k]).argmax()
        table[[k, best]] = table[[best, k]]
        row = table[k, k:] / table[k, k]
        table[:, k:] -= np.outer(table[:, k], row)
        table[k, k:] = row
    return table[:, size:].reshape(rhs.shape)


def _inverse(matrix):
    return _solve(matrix, _identity(len(matrix)))


def _unit(vectors):
    return vectors / np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))


def _steps(a):
    return a / a.sum(axis=1)[:, None]


def _stationary(steps):
    return _solve((_identity(len(steps)) - steps + 1).T, _decimals(np.ones(len(steps))))


def _leading_pair(a):
    """Noda's iteration, whose shift stays above λ₁."""
    vector = _decimals(np.ones(len(a)))
    while True:
        ratios = a @ vector / vector
        if ratios.max() - ratios.min() < SETTLED**2:
            return ratios.max(), _unit(vector)
        vector = _unit(_solve(ratios.max() * _identity(len(a)) - a, vector))


def spectral_radius(a):
    return _leading_pair(a)[0]


def eigenvector_centrality(a):
    return _leading_pair(a.T)[1]


def katz_similarity(a, fraction=Decimal("0.5")):
    return _inverse(_identity(len(a)) - fraction / spectral_radius(a) * a)


def log_katz_similarity(a):
    return np.vectorize(Decimal.ln)(katz_similarity(a))


def katz_centrality(a):
    return _unit(katz_similarity(a).sum(axis=0))


def lhn_similarity(a):
    return a.sum() * spectral_radius(a) * katz_similarity(a) / np.outer(a.sum(1), a.sum(1))


def personalized_pagerank(a, damping=Decimal("0.5")):
    return (1 - damping) * _inverse(_identity(len(a)) - damping * _steps(a))


def pagerank(a):
    return personalized_pagerank(a).sum(axis=0) / len(a)


def simrank(a, decay=Decimal("0.5")):
    """S = D + decay · P S Pᵀ, with the diagonal D that makes that of S 1."""
    steps, powers = _steps(a.T), []
    while decay ** (2 ** len(powers)) > SETTLED:
        powers.append(powers[-1] @ powers[-1] if powers else decay.sqrt() * steps)

    def series(diagonal):
        total = np.diag(diagonal)
        for power in powers:
            total = total + power @ total @ power.T
        return total

    parts = np.array([series(row) for row in _identity(len(a))])
    amounts = _solve(parts.diagonal(0, 1, 2).T, _decimals(np.ones(len(a))))
    return (amounts[:, None, None] * parts).sum(axis=0)


def communicability(a):
    total = _identity(len(a))
    for order in range(20, 0, -1):
        total = _identity(len(a)) + a @ total / (1024 * order)
    return np.linalg.matrix_power(total, 1024)


def cosine_similarity(a):
    return _unit(a) @ _unit(a).T


def pearson_similarity(a):
    return cosine_similarity(a - a.sum(axis=1)[:, None] / len(a))


def euclidean_distance(a):
    return np.sqrt(((a[:, None] - a[None]) ** 2).sum(axis=2))


def laplacian_pinv(a):
    mean = Decimal(1) / len(a)
    return _inverse(np.diag(a.sum(axis=1)) - a + mean) - mean


def resistance_distance(a):
    inverse = laplacian_pinv(a)
    return inverse.diagonal()[:, None] + inverse.diagonal() - 2 * inverse


def mean_first_passage_time(a):
    """From the fundamental matrix of Kemeny and Snell."""
    shares = _stationary(_steps(a))
    fundamental = _inverse(_identity(len(a)) - _steps(a) + shares)
    return (fundamental.diagonal() - fundamental) / shares


def random_walk_centrality(a):
    return 1 / (a.sum(axis=1) / a.sum() @ mean_first_passage_time(a))


def current_flow_betweenness(a):
    inverse, totals = laplacian_pinv(a), 0
    for pair in combinations(range(len(a)), 2):
        potentials = inverse[pair[0]] - inverse[pair[1]]
        currents = (a * abs(potentials[:, None] - potentials)).sum(axis=1)
        currents[list(pair)] = 0
        totals = totals + currents
    return totals / ((len(a) - 1) * (len(a) - 2))


def erdos_numbers(a, power=1):
    """For the powers 1 and 2."""
    return _erdos_numbers(tuple(map(tuple, a)), power)


@cache
def _erdos_numbers(rows, power):
    return np.array([erdos_row(np.array(rows), target, power) for target in range(len(rows))])


def erdos_row(a, target, power=1):
    """Newton's method on z = E⁻ᵖ, in which a step is concave."""
    free = np.arange(len(a)) != target
    inner, total = a[free][:, free], a[free].sum(axis=1)
    z, step = 0 * total, 1
    while (abs(step) > SETTLED * z).any():
        y = z if power == 1 else np.sqrt(z)
        share = np.where(inner > 0, inner, 1) / (np.where(inner > 0, inner, 1) + y)
        defect = a[free, target] ** (power + 1) + (inner * share**power) @ z - total * z
        step = _solve(np.diag(total) - inner * share ** (power + 1), defect)
        z = z + step
    return np.insert(1 / (z if power == 1 else np.sqrt(z)), target, 0)


def self_consistent_erdos_numbers(a):
    """Newton's method on all of y = 1/Ẽ at once, where a step is concave."""
    size = len(a)
    pairs = [(i, j) for i in range(size) for j in range(size) if i != j]
    place = {pair: number for number, pair in enumerate(pairs)}
    inflow = np.array([a[pair] ** 2 for pair in pairs])
    y, last = _decimals(np.ones(len(pairs))), 0
    while (abs(y - last) > SETTLED * y).any():
        jacobian = np.diag([a[j].sum() for _, j in pairs])
        for row, (i, j) in enumerate(pairs):
            for via in set(np.flatnonzero(a[j])) - {i}:
                first, second = place[i, via], place[via, j]
                jacobian[row, first] -= a[j, via] * (y[second] / (y[first] + y[second])) ** 2
                jacobian[row, second] -= a[j, via] * (y[first] / (y[first] + y[second])) ** 2
        y, last = _solve(jacobian, inflow), y
    numbers = 0 * a
    numbers[tuple(np.transpose(pairs))] = 1 / y
    return numbers


def importance(a):
    return 1 / (erdos_numbers(a) + _identity(len(a))) - _identity(len(a))


def erdos_centrality(a):
    return np.where(a > 0, importance(a), 0).sum(axis=1)


def importance_centrality(a):
    return _stationary(_steps(importance(a).T))
