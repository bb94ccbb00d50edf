from dataclasses import replace
from functools import partial

import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pytest
import references
from hypothesis import given
from hypothesis import strategies as st
from references import KARATE, PADDED_NODES, dense, matrices, padded, published, random_matrix
from scipy import stats
from scipy.sparse.csgraph import shortest_path

import jaxnet
from jaxnet import search, search_guidance
from jaxnet.studies import katz as block_model

KEY = jax.random.key(0)
NODES = np.arange(PADDED_NODES)
ALL_PAIRS = np.tile(NODES, (PADDED_NODES, 1))
MAX_HOPS = 12


def between_all_pairs(matrix, guidance, key=KEY, **options):
    """Results are indexed by target, then source."""
    guidance = np.pad(guidance, (0, PADDED_NODES - len(matrix))).astype(np.float32)
    graph = padded(matrix, directed=True)
    results = search(key, graph, guidance, ALL_PAIRS, NODES, max_hops=MAX_HOPS, **options)
    return jax.tree.map(np.asarray, results)


def best_steps(matrix, scores, path, target, revisit):
    """The nodes that a greedy agent may take next."""
    options = [node for node in np.flatnonzero(matrix[path[-1]]) if node != path[-1]]
    if target in options:
        return [target]
    options = [node for node in options if revisit or node not in path] or options
    known = [node for node in options if not np.isnan(scores[node])]
    options, scores = (known, scores) if known else (options, (matrix > 0).sum(axis=1))
    return [node for node in options if scores[node] == scores[options].max()]


@pytest.mark.unoptimized
@pytest.mark.parametrize("revisit", [False, True])
def test_every_step_follows_the_rules(revisit):
    wide = st.builds(
        partial(random_matrix, directed=True), st.integers(0, 99), st.just(34), st.just(22)
    )

    @given(matrices(directed=True) | matrices() | wide, st.integers(0, 99))
    def check(matrix, seed):
        rng, size = np.random.default_rng(seed), len(matrix)
        guidance = rng.choice([-np.inf, -1, 0, 0.5, 2, np.inf, np.nan], matrix.shape)
        guidance[rng.random(size) < 0.2] = np.nan
        results = between_all_pairs(matrix, guidance, jax.random.key(seed), revisit=revisit)
        assert not results.found[size:].any()
        assert not results.found[:, size:].any()
        for target, source in rng.integers(size, size=(25, 2)):
            found, hops, path = (part[target, source] for part in results)
            allowed = partial(best_steps, matrix, guidance[target], target=target, revisit=revisit)
            assert path[0] == source
            assert (path[hops + 1 :] == -1).all()
            assert target not in path[:hops]
            assert found == (path[hops] == target)
            assert all(path[hop] in allowed(path[:hop]) for hop in range(1, hops + 1))
            assert found or hops == MAX_HOPS or not allowed(path[: hops + 1])

    check()


@pytest.mark.unoptimized
@given(matrices(directed=True) | matrices())
def test_hop_guidance_has_stretch_one(matrix):
    size = len(matrix)
    guidance = search_guidance(padded(matrix, directed=True), "hops", NODES)
    found, hops, _ = between_all_pairs(matrix, guidance[:size, :size])
    shortest = shortest_path(matrix, unweighted=True).T
    np.testing.assert_array_equal(found[:size, :size], shortest <= MAX_HOPS)
    np.testing.assert_array_equal(hops[found], shortest[shortest <= MAX_HOPS])


@pytest.mark.unoptimized
def test_ways_to_end():
    """0 → 1 → 2 is a dead end with a loop, 3 ⇄ 4 has no way out, and 5 is isolated."""
    matrix = np.zeros((6, 6))
    matrix[[0, 1, 2, 3, 4], [1, 2, 2, 4, 3]] = 1
    results = between_all_pairs(matrix, np.zeros((6, 6)))
    for (source, target), expected in {
        (0, 2): (True, [0, 1, 2]),
        (0, 3): (False, [0, 1, 2]),
        (3, 0): (False, [3, 4] * 6 + [3]),
        (5, 0): (False, [5]),
        (5, 5): (True, [5]),
        (0, 0): (True, [0]),
        (6, 6): (False, [6]),
    }.items():
        found, hops, path = (part[target, source] for part in results)
        assert (found, path[path >= 0].tolist()) == expected
        assert hops == len(expected[1]) - 1


@pytest.mark.unoptimized
@pytest.mark.parametrize("temperature", [0.0, 0.7, 5.0])
def test_odds_at_a_hub(temperature):
    """The hub's neighbours take several turns to look at."""
    leaves, agents = 50, 20_000
    graph = nx.star_graph(leaves)
    graph.add_node("target")
    scores = np.random.default_rng(0).choice([-np.inf, np.nan, 1000, 1001, 1002], leaves + 2)
    scores[1:20] -= 1
    sources = np.zeros(agents, int)
    steps = search(KEY, graph, scores, sources, -1, max_hops=1, temperature=temperature).path[:, 1]
    gaps = np.nan_to_num(scores[1:-1] - 1002, nan=-np.inf, neginf=-np.inf)
    odds = np.exp(gaps / temperature) if temperature else (gaps == 0) * 1.0
    counts = np.bincount(steps, minlength=leaves + 1)[1:]
    assert counts[odds > 0].sum() == agents
    assert stats.chisquare(counts[odds > 0], agents * odds[odds > 0] / odds.sum()).pvalue > 1e-3


@pytest.mark.slow
@pytest.mark.unoptimized
def test_batches():
    """Each graph has its own guidance, and a bad member is spoiled alone."""
    members = [KARATE, dense(nx.path_graph(20)), KARATE, KARATE]
    batch = jaxnet.stack([padded(matrix, True) for matrix in members])
    batch = replace(batch, weights=batch.weights.at[2, 0].set(np.nan))
    guidance = np.random.default_rng(0).random((4, 34, 34), np.float32)

    @jax.jit
    def run(batch, targets):
        one = partial(search, KEY, batch, guidance, ALL_PAIRS, max_hops=MAX_HOPS)
        return jax.vmap(one)(targets)

    with jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"):
        arguments = batch, np.stack([NODES, NODES + 1])
        results = run(*arguments)
        module = jax.export.export(jax.jit(lambda *a: tuple(run(*a))), platforms=["cuda"])(
            *arguments
        )
    assert "custom_call" not in module.mlir_module()
    for member, size in enumerate([34, 20]):
        alone = between_all_pairs(members[member], guidance[member, :size, :size])
        np.testing.assert_array_equal(results.path[0, member, :size], alone.path[:size])
    for spoiled in [(0, 2), 1]:
        assert not results.found[spoiled].any()
        assert (results.hops[spoiled] == -1).all()
        assert (results.path[spoiled] == -1).all()


@pytest.mark.unoptimized
def test_nothing_to_do():
    assert search(KEY, KARATE, np.zeros((0, 34)), [], []).path.shape == (0, 101)
    found = search(KEY, KARATE, KARATE[0], [0, 1], [1, 1], max_hops=0).found
    assert found.tolist() == [False, True]


def shared_neighbours(matrix):
    closed = ((matrix > 0) | np.eye(len(matrix), dtype=bool)) * 1.0
    cosine = closed @ closed / np.sqrt(np.outer(closed.sum(axis=1), closed.sum(axis=0)))
    return cosine + len(matrix) ** -2


@pytest.mark.unoptimized
@pytest.mark.parametrize(
    ("kind", "directed", "reference"),
    [
        ("katz", True, lambda a: np.log(references.katz(a, 0.05 / references.radius(a))).T),
        ("erdos", False, lambda a: -references.erdos(a)),
        ("resistance", False, lambda a: -references.resistance(a)),
        ("degree", True, lambda a: np.tile((a > 0).sum(axis=1), (len(a), 1))),
        ("none", True, np.zeros_like),
        ("simsek-jensen", True, lambda a: np.log((a > 0).sum(axis=1) * shared_neighbours(a).T)),
    ],
)
def test_guidance(kind, directed, reference):
    matrix, targets = random_matrix(4, 20, 2.5, directed=directed, loops=True), [3, 0, 17]
    with np.errstate(divide="ignore"):
        expected = reference(matrix)[targets]
    found = search_guidance(padded(matrix, directed), kind, targets)[:, :20]
    np.testing.assert_allclose(found, expected, 6e-3 if kind == "erdos" else 1e-5, 1e-6)


@pytest.mark.unoptimized
def test_own_similarity_and_partial_knowledge():
    similarity = np.random.default_rng(0).random((2, 34))
    similarity[0, 5], known = np.nan, NODES % 3 > 0
    found = search_guidance(KARATE, "simsek-jensen", [0, 9], similarity=similarity, known=known)
    expected = np.where(known, np.log(KARATE.sum(axis=1) * similarity), np.nan)
    np.testing.assert_allclose(found, expected, atol=1e-5)
    traced = jax.vmap(partial(search_guidance, KARATE, "none"))(jnp.array([0, 34]))
    np.testing.assert_array_equal(traced, np.broadcast_to([[0], [np.nan]], (2, 34)))


def stretch_and_success(graph, guidance, sources, targets, **options):
    shortest = shortest_path(graph.to_scipy(), unweighted=True, indices=targets)
    shortest = np.take_along_axis(shortest, sources, axis=1)
    found, hops, _ = map(np.asarray, search(KEY, graph, guidance, sources, targets, **options))
    apart = shortest > 0
    return np.mean(hops[found & apart] / shortest[found & apart]), found[apart].mean()


@pytest.mark.slow
def test_stretch_in_the_block_model():
    """Means over networks, since at large fractions one network scatters by a tenth."""
    graphs = [
        jaxnet.stochastic_block_model(key, block_model.SIZES, block_model.PROBABILITIES)
        for key in jax.random.split(KEY, 8)
    ]
    rng = np.random.default_rng(0)

    def measure(kind, revisit=False, **options):
        def one(graph):
            targets, sources = rng.integers(15, 515, 32), rng.integers(15, 515, (32, 32))
            guidance = search_guidance(graph, kind, targets, **options)
            return stretch_and_success(graph, guidance, sources, targets, revisit=revisit)

        return tuple(np.mean([one(graph) for graph in graphs], axis=0))

    for fraction in (0.05, 0.7):
        assert measure("katz", fraction=fraction) == (pytest.approx(1, abs=0.002), 1)
    assert measure("katz", fraction=0.9)[0] == pytest.approx(1.05, abs=0.015)
    assert measure("katz", fraction=0.99)[0] == pytest.approx(1.5, abs=0.15)
    assert 0.7 <= measure("katz", fraction=0.99, revisit=True)[1] <= 0.86
    assert measure("erdos")[0] == pytest.approx(1.035, abs=0.01)
    assert measure("degree")[0] == pytest.approx(2.2, rel=0.1)
    assert measure("none")[0] == pytest.approx(8.2, rel=0.05)


@pytest.mark.slow
def test_stretch_among_the_political_blogs():
    path = published("polblogs.gml")
    with pytest.warns(UserWarning, match="repeated edges"):
        graph = jaxnet.read_graph(path).graph.to_undirected()
    inside = np.flatnonzero(jaxnet.largest_component(graph).node_mask)
    rng = np.random.default_rng(0)
    targets, sources = rng.choice(inside, 512), rng.choice(inside, (512, 16))
    for fraction, stretch, error in [(0.5, 1, 0.005), (0.9, 1.03, 0.015), (0.99, 2.2, 0.22)]:
        guidance = search_guidance(graph, "katz", targets, fraction=fraction)
        found, _ = stretch_and_success(graph, guidance, sources, targets)
        assert found == pytest.approx(stretch, abs=error)


@pytest.mark.slow
def test_small_fractions_guide_across_the_power_grid():
    graph, rng = jaxnet.read_graph(published("power.gml")).graph, np.random.default_rng(0)
    targets, sources = rng.integers(4941, size=16), rng.integers(4941, size=(16, 100))
    guidance = search_guidance(graph, "katz", targets, fraction=0.05)
    assert guidance.dtype == np.float32
    assert guidance.min() < np.log(1e-70)
    assert stretch_and_success(graph, guidance, sources, targets) == (pytest.approx(1, abs=0.01), 1)


@pytest.mark.unoptimized
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"guidance": np.zeros((2, 34))}, r"a row for each target.*\(1, 34\), but"),
        ({"sources": [0, 1]}, "sources must have the shape of targets"),
        ({"targets": [34]}, "target 34 is out of range"),
        ({"sources": [1.0]}, "sources must be node indices"),
        ({"temperature": -1}, "temperature must be finite and at least 0"),
        ({"max_hops": 2.5}, "max_hops must be an integer"),
    ],
)
def test_search_refusals(changes, message):
    arguments = {"guidance": np.zeros((1, 34)), "sources": [0], "targets": [1]}
    with pytest.raises(ValueError, match=message):
        search(KEY, KARATE, **arguments | changes)


@pytest.mark.unoptimized
@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("cats", {}, "kind must be one of .* communicability, cosine"),
        ("degree", {"fraction": 0.5}, "degree guidance takes no options, not fraction"),
        ("katz", {"fraction": 1}, "below 1"),
        ("simsek-jensen", {"similarity": -KARATE[:1]}, "non-negative"),
        ("simsek-jensen", {"similarity": KARATE}, "an entry for each target and node"),
        ("degree", {"known": 0.5}, "mask of booleans"),
    ],
)
def test_guidance_refusals(kind, options, message):
    with pytest.raises(ValueError, match=message):
        search_guidance(KARATE, kind, [0], **options)


@pytest.mark.unoptimized
def test_draws_do_not_depend_on_the_layout(request):
    expected = between_all_pairs(KARATE, KARATE, temperature=1.0)
    request.getfixturevalue("gpu_tuning")
    found = search(KEY, KARATE, KARATE, ALL_PAIRS, NODES, max_hops=MAX_HOPS, temperature=1.0)
    np.testing.assert_array_equal(found.path, expected.path)


@pytest.mark.slow
def test_a_refused_guidance_spoils_the_search():
    def hops(fraction):
        guidance = search_guidance(KARATE, "katz", [33], fraction=fraction)
        return search(jax.random.key(0), KARATE, guidance, [16], [33]).hops[0]

    assert jax.vmap(hops)(np.array([0.1, 1])).tolist() == [4, -1]


@pytest.mark.parametrize("unit", [1e-20, -1.0, 1e20])
def test_the_last_bits_of_the_guidance_do_not_change_a_path(unit):
    rng = np.random.default_rng(0)
    guidance = unit * 0.3 * rng.integers(1, 4, KARATE.shape)
    shaken = guidance * (1 + 1.2e-7 * rng.integers(-8, 9, KARATE.shape))
    expected = between_all_pairs(KARATE, guidance).path
    np.testing.assert_array_equal(between_all_pairs(KARATE, shaken).path, expected)
    distinct = guidance * (1 + 2e-5 * rng.integers(0, 4, KARATE.shape))
    assert (between_all_pairs(KARATE, distinct).path != expected).any()
