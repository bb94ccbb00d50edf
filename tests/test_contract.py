"""What every public measure promises. A measure joins by being declared."""

import inspect
import json
import math
import re
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product

import exact
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from references import assert_gradients, random_matrix, weak_cuts

import jaxnet
from jaxnet.core import blocks
from jaxnet.queries import matrix as driver
from jaxnet.queries.declaration import CENTRALITIES, PAIR_MEASURES
from jaxnet.solvers import implicit
from jaxnet.sweeps.trial import Instance, TracedTrial

pytestmark = pytest.mark.unoptimized


@dataclass(frozen=True)
class Case:
    name: str
    """That of the public function, and then of the variant."""
    keyword: str = None
    """The real parameter that is varied, if there is one."""
    parameter: float = 0.5
    options: tuple = ()
    size: int = 12
    rtol: float = 1e-5
    atol: float = 1e-30
    smooth: bool = True
    permutes: bool = True

    @property
    def function(self):
        return getattr(jaxnet, self.name.split()[0])

    def arguments(self, parameter):
        return dict(self.options) | ({self.keyword: parameter} if self.keyword else {})

    def __call__(self, graph, parameter):
        arguments = self.arguments(parameter)
        if self.name.endswith(" rows"):
            size = graph.num_nodes if isinstance(graph, jaxnet.Graph) else graph.shape[-1]
            arguments["rows"] = np.arange(size)
        return self.function(graph, **arguments)


DECLARED = {
    each.function.__name__: each for each in (*PAIR_MEASURES.values(), *CENTRALITIES.values())
}
PRECISE = {"parameter": 1e-6, "rtol": 1e-4}
# The iterative measures take their general path only on graphs of some size.
SPECIAL = {
    "erdos_numbers": {"parameter": 1e-3, "size": 84, "rtol": 2e-3},
    "laplacian_pinv": {"rtol": 1e-3},
    "pearson_similarity": {"rtol": 1e-3},
    "current_flow_betweenness": {"size": 20, "atol": 1e-12},
    **dict.fromkeys(["importance", "erdos_centrality", "importance_centrality"], PRECISE),
}


def case_of(name):
    declared = DECLARED[name]
    keyword = next(iter(declared.parameters), None)
    return Case(name, keyword, smooth=not declared.ignores_weights, **SPECIAL.get(name, {}))


PAIRS = [case_of(each.function.__name__) for each in PAIR_MEASURES.values()]
MEASURES = [
    *map(case_of, DECLARED),
    Case("degrees", smooth=False),
    Case("connected_components", smooth=False, permutes=False),
    Case("reachable", smooth=False),
    Case("clustering", smooth=False),
    Case("spectral_radius"),
    Case("search_guidance", options=(("kind", "hops"), ("targets", None)), smooth=False),
    Case("katz_similarity rows", "fraction", size=84),
    Case("katz_similarity log", "fraction", options=(("log", True),)),
    Case("erdos_numbers power", "power", 2.0, (("tol", 1e-11),), rtol=1e-4),
]
ROWS_ONLY_IF_LARGE = {"resistance_distance", "laplacian_pinv", "mean_first_passage_time"}
"""Their sparse forms have tests of their own, in `electrical/`."""
ROW_FORMS = [
    replace(case, name=f"{case.name} rows")
    for case in PAIRS
    if DECLARED[case.name].rows and DECLARED[case.name].whole
    if case.name not in {"katz_similarity", *ROWS_ONLY_IF_LARGE}
]
CORE = {"katz_similarity", "erdos_numbers", "resistance_distance", "pagerank"}
TAKE_TOL = {case.name for case in MEASURES if case.keyword == "tol"}
TESTED_ELSEWHERE = {"largest_component", "solve_erdos_numbers", "stochastic_block_model_log_prob"}
TESTED_ELSEWHERE |= {"potentials", "kirchhoff_index", "edge_effects", "best_new_edges"}
TESTED_ELSEWHERE |= {"erdos_communities"}


def each(measures, quick=None):
    """With `quick`, the tests of all other measures count as slow."""
    marks = {m: [pytest.mark.slow] * bool(quick and m.name not in quick) for m in measures}
    cases = [pytest.param(measure, id=measure.name, marks=marks[measure]) for measure in measures]
    return pytest.mark.parametrize("measure", cases)


@pytest.fixture(autouse=True)
def _strict():
    with jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"):
        yield


def example(size, seed=0):
    """Weighted, with loops, two larger components and an isolated node."""
    matrix = random_matrix(seed, size, 4, spread=0.5, loops=True)
    matrix[:3, 3:] = matrix[3:, :3] = matrix[4] = matrix[:, 4] = 0
    matrix[0, 1] = matrix[1, 0] = matrix[5, 5] = 1.5
    return matrix


def as_slots(matrix, capacity):
    """Every edge in two halves, the second turned round, then an absent edge and unused slots."""
    low, high = np.nonzero(np.triu(matrix))
    halves = matrix[low, high] / 2
    return jaxnet.Graph.from_edges(
        [*low, *high, 0],
        [*high, *low, 4],
        [*halves, *halves, 0],
        num_nodes=len(matrix),
        capacity=capacity,
    )


@cache
def batch_results(measure):
    """A batch of the example, it relabelled, a smaller graph and three bad ones."""
    matrix, order = example(measure.size), np.random.default_rng(1).permutation(measure.size)
    matrices = [matrix, matrix[order][:, order], example(measure.size - 3, seed=2)]
    graphs = [as_slots(member, 6 * measure.size) for member in matrices]
    batch = jaxnet.stack([*graphs, *[graphs[0]] * 3])
    batch = replace(
        batch,
        weights=batch.weights.at[3, 0].set(-1).at[4, 0].set(np.nan),
        senders=batch.senders.at[5, 0].set(measure.size + 1),
    )
    results = jax.jit(jax.vmap(measure, (0, None)))(batch, measure.parameter)
    return matrices, graphs, order, np.asarray(results)


def assert_same(measure, actual, expected):
    assert actual.dtype == expected.dtype
    np.testing.assert_allclose(actual, expected, measure.rtol, atol=measure.atol, equal_nan=False)


def test_every_public_measure_is_listed():
    takes_graph = {
        name
        for name in jaxnet.__all__
        if inspect.isfunction(function := getattr(jaxnet, name))
        and next(iter(inspect.signature(function).parameters)) == "graph"
    }
    assert takes_graph == {measure.name.split()[0] for measure in MEASURES} | TESTED_ELSEWHERE


@each(MEASURES, quick=CORE)
def test_values(measure):
    matrices, graphs, order, batched = batch_results(measure)

    # Batched equals looped.
    for member in (0, 1):
        assert_same(measure, batched[member], measure(graphs[member], measure.parameter))

    # Stacked with larger graphs equals alone, and dense equals sparse. The matrix is traced.
    alone = jax.jit(measure)(matrices[2], measure.parameter)
    assert_same(measure, batched[2][(slice(len(matrices[2])),) * alone.ndim], alone)

    # Relabelling the nodes permutes the result, or for labels the partition.
    original, relabelled = batched[:2]
    if not measure.permutes:
        original, relabelled = (labels[:, None] == labels for labels in batched[:2])
    assert_same(measure, relabelled, original[np.ix_(*[order] * original.ndim)])

    # Bad members are spoiled, and as shown above only they.
    np.testing.assert_array_equal(
        batched[3:], {"f": np.nan, "i": -1, "b": False}[batched.dtype.kind]
    )


def recompiles(function, first, second, caplog):
    """Whether the second value compiles anything. It has to change the result."""
    before = function(first)
    caplog.clear()
    with jax.log_compiles():
        after = function(second)
    assert not np.array_equal(before, after)
    return "Compiling" in caplog.text


VALUES = {"tol": (1e-2, 1e-5), "power": (2.0, 3.0), "alpha": (0.01, 0.02)}


@each([case_of(name) for name in DECLARED if DECLARED[name].parameters], quick=CORE)
def test_a_new_parameter_value_does_not_recompile(measure, caplog):
    graph = as_slots(example(measure.size), 6 * measure.size)
    for name in DECLARED[measure.name].parameters:
        function = partial(replace(measure, keyword=name), graph)
        assert not recompiles(function, *VALUES.get(name, (0.5, 0.4)), caplog), name


def test_the_check_against_recompiling_can_fail(caplog):
    graph = as_slots(example(12), 72)

    def with_static_damping(damping):
        return jax.jit(lambda graph: damping * jaxnet.degrees(graph))(graph)

    assert recompiles(with_static_damping, 0.5, 0.4, caplog)


@each([case_of(name) for name in DECLARED], quick={"cosine_similarity", "degree_centrality"})
def test_the_declared_traits_are_true(measure):
    declared, matrix = DECLARED[measure.name], example(measure.size)
    run = partial(measure, parameter=measure.parameter)
    assert np.allclose(run(matrix), run(np.sign(matrix))) == declared.ignores_weights
    if declared.needs_undirected:
        with pytest.raises(ValueError, match=f"^{measure.name} needs an undirected graph"):
            run(lopsided(matrix))
    else:
        matrix = lopsided(matrix)
    values = np.asarray(run(matrix))
    if values.ndim == 2:
        assert np.allclose(values, values.T, atol=1e-6) == declared.symmetric
        assert not declared.reverses or np.allclose(run(matrix.T), values.T)
        assert declared.unreached is None or (values[:3, 3:] == declared.unreached).all()
        # Two cliques with a link between them: a node is closer to its own.
        cliques = np.kron(np.eye(2), 1 - np.eye(5))
        cliques[4, 5] = cliques[5, 4] = 1
        own, other = np.asarray(run(cliques))[0, [1, 9]]
        assert (own > other) == declared.large_is_close


def lopsided(matrix):
    """Directed: some arcs are gone, and the others differ from their reverse."""
    gone = np.random.default_rng(3).random(matrix.shape) < 0.3
    gone[:3] = False
    return np.triu(matrix) * 1.5 + np.tril(matrix, -1) * ~gone


QUERY_SIZE = 85
ROWS, COLUMNS = np.array([[7, 0, 4], [-1, 7, 30]]), np.arange(3, 43, 2)
ENDS = tuple(np.random.default_rng(4).integers(QUERY_SIZE, size=(2, 60)))
GROUPS = np.minimum(np.arange(QUERY_SIZE) // 5, 2)
EXISTS = np.arange(QUERY_SIZE) != 9
BOTH_EXIST = np.outer(EXISTS, EXISTS)
QUERIES = {
    "rows": {"rows": ROWS},
    "columns": {"columns": ROWS},
    "tall block": {"rows": COLUMNS, "columns": ROWS},
    "wide block": {"rows": COLUMNS[::-1], "columns": np.arange(5, 40)},
    "pairs": {"pairs": ENDS},
    "pairs in few columns": {"pairs": (ENDS[0], ENDS[1] % 3 + 5)},
}


def picked(matrix, rows=slice(None), columns=slice(None), pairs=None):
    return matrix[pairs] if pairs else matrix[rows][..., columns]


@pytest.fixture
def small_blocks(monkeypatch):
    """The row forms and the loop over blocks, on a graph of a size that no other test has."""
    monkeypatch.setattr(driver, "SMALL", 0)
    monkeypatch.setattr(blocks, "MOST_ROWS", 16)


def query_graph(measure):
    """With a masked node, and directed if the measure allows."""
    matrix = example(QUERY_SIZE)
    if DECLARED[measure.name].needs_undirected:
        return as_slots(matrix, 6 * QUERY_SIZE).with_node_mask(EXISTS)
    return jaxnet.Graph.from_dense(lopsided(matrix), capacity=6 * QUERY_SIZE, node_mask=EXISTS)


def precise_arguments(measure):
    return measure.arguments(1e-7 if measure.name in TAKE_TOL else measure.parameter)


@each(PAIRS, quick={"cosine_similarity"})
@pytest.mark.usefixtures("small_blocks")
def test_every_query_agrees_with_the_whole_matrix(measure):
    graph, arguments = query_graph(measure), precise_arguments(measure)
    declared, function = DECLARED[measure.name], measure.function
    whole = np.asarray(function(graph, **arguments))
    # These two have entries of both signs, which can be 0 by cancellation.
    atol = 1e-6 if measure.name in ("pearson_similarity", "laplacian_pinv") else 0
    check = partial(np.testing.assert_allclose, rtol=2e-5, atol=atol, strict=True)
    for name, query in QUERIES.items():
        check(function(graph, **query, **arguments), picked(whole, **query), err_msg=name)

    means = jaxnet.mean_proximity(function, graph, GROUPS, num_blocks=4, **arguments)
    check(means, np.asarray(jaxnet.block_means(whole, GROUPS, num_blocks=4, where=BOTH_EXIST)))

    components = np.asarray(jaxnet.connected_components(graph))
    in_reach = (components[:, None] == components[None, :]) & (whole != declared.unreached)
    candidates = in_reach & ~np.eye(QUERY_SIZE, dtype=bool)
    for unlinked in (False, True):
        if unlinked:
            candidates &= np.asarray(graph.to_dense()) == 0
        found = jaxnet.nearest(function, graph, 4, unlinked=unlinked, **arguments)
        for row, (nodes, values) in enumerate(zip(*map(np.asarray, found), strict=True)):
            best = np.sort(whole[row, candidates[row]])[:: -1 if declared.large_is_close else 1][:4]
            nodes, spare = nodes[: best.size], nodes[best.size :]
            assert (spare == -1).all()
            assert len({*nodes}) == candidates[row, nodes].sum() == best.size
            check(values[: best.size], best)
            check(whole[row, nodes], best)


@each(PAIRS, quick={"hop_distances"})
@pytest.mark.usefixtures("small_blocks", "float64")
def test_queries_under_jit_vmap_and_grad(measure):
    """With traced nodes, in a batch whose second graph is bad."""
    graph, arguments = query_graph(measure), precise_arguments(measure)
    function = partial(measure.function, **arguments)
    # Equal values have no derivative of their order, so the nodes are found once.
    rows = np.arange(10, 30)
    chosen = np.asarray(jaxnet.nearest(function, graph, 2, rows=rows).nodes)

    def by_queries(graph, ends):
        found = jaxnet.nearest(function, graph, 2, rows=rows)
        means = jaxnet.mean_proximity(function, graph, GROUPS, num_blocks=3)
        block = function(graph, columns=ends[1][:3]) if with_columns else 0.0
        return (
            function(graph, pairs=ends),
            block,
            jnp.where(found.nodes < 0, 0, found.values),
            means,
        )

    def by_whole(graph, ends):
        whole = function(graph)
        values = jnp.where(chosen < 0, 0, whole[rows[:, None], chosen])
        block = whole[:, ends[1][:3]] if with_columns else 0.0
        return (
            whole[ends],
            block,
            values,
            jaxnet.block_means(whole, GROUPS, num_blocks=3, where=BOTH_EXIST),
        )

    def loss(answer, weights, ends):
        parts = answer(graph.with_weights(weights), ends)
        return sum(jnp.sqrt(1 + jnp.where(jnp.isinf(x), 0, x + 1) ** 2).sum() for x in parts)

    # Other columns are rows, which the other queries cover.
    with_columns = DECLARED[measure.name].columns or DECLARED[measure.name].reverses
    batch = jnp.stack([graph.weights, -graph.weights])
    run = jax.vmap(jax.value_and_grad(partial(loss, by_queries)), (0, None))
    values, gradients = jax.jit(run)(batch, ENDS)
    value, gradient = jax.jit(jax.value_and_grad(partial(loss, by_whole)))(graph.weights, ENDS)
    np.testing.assert_allclose(values[0], value, 1e-6)
    np.testing.assert_allclose(gradients[0], gradient, atol=1e-5 * abs(gradient).max())
    assert np.isnan(values[1])
    assert np.isnan(gradients[1]).all()


@each([case for case in PAIRS if DECLARED[case.name].rows], quick={"cosine_similarity"})
def test_no_query_forms_the_whole_matrix(measure):
    """On any back end, and with derivatives."""
    size, nodes = 50_001, np.arange(40_000)
    graph = jaxnet.Graph.from_edges(np.arange(size - 1), np.arange(1, size), num_nodes=size)
    function = partial(measure.function, **measure.arguments(measure.parameter))

    def total(weights):
        member = graph.with_weights(weights)
        return (
            function(member, columns=[1, 2]).sum()
            + function(member, pairs=(nodes, nodes[::-1])).sum()
            + jaxnet.nearest(function, member, 3).values.sum()
            + jaxnet.mean_proximity(function, member, np.arange(size) % 2, num_blocks=2).sum()
        )

    program = str(jax.make_jaxpr(jax.grad(total))(graph.weights))
    sizes = [math.prod(json.loads(shape)) for shape in {*re.findall(r"f\d\d(\[[\d,]*\])", program)}]
    assert 64 * size < max(sizes) < size**2 / 8


@pytest.mark.slow
@each(MEASURES)
def test_sparse_random_graphs_in_a_batch(measure):
    keys = jax.random.split(jax.random.key(0), 6)
    batch = jax.vmap(lambda key: jaxnet.erdos_renyi(key, 100, 4 / 99))(keys)
    assert (jaxnet.degrees(batch) == 0).any(axis=1).sum() >= 4
    values = np.asarray(jax.jit(jax.vmap(measure, (0, None)))(batch, measure.parameter), float)
    assert not np.isnan(values).any()
    # No result is all 0, except for the labels of a graph with one component.
    connected = np.asarray(jaxnet.reachable(batch)).all(axis=(1, 2))
    blank = connected & (measure.name == "connected_components")
    assert [not member.any() for member in values] == blank.tolist()


@each(MEASURES, quick={"pagerank"})
def test_a_sweep_sees_its_refusals(measure):
    graph = as_slots(example(measure.size), 6 * measure.size)

    def total(scale):
        scaled = replace(graph, weights=scale * graph.weights)
        return measure(scaled, measure.parameter).astype(float).sum()

    def trial(key, scale):
        return {"rises": (jax.grad(total) if measure.smooth else total)(scale) > 0}

    causes = TracedTrial(trial, Instance({}, ["scale"], None)).causes
    assert any(cause.startswith("weights are strengths") for cause in causes)


@each(MEASURES)
def test_bad_concrete_input_raises(measure):
    with pytest.raises(ValueError, match="non-negative, but one is -1"):
        measure(-np.ones((3, 3)), measure.parameter)
    with pytest.raises(ValueError, match="square"):
        measure(np.ones((3, 2)), measure.parameter)


@each([measure for measure in MEASURES if measure.smooth])
@pytest.mark.usefixtures("float64")
def test_dtype_is_kept(measure):
    kept = {"float16": "float16", "float32": "float32", "float64": "float64", "bool": "float64"}
    for given, expected in kept.items():
        matrix = np.ones((measure.size,) * 2, given)
        assert jax.eval_shape(lambda: measure(matrix, measure.parameter)).dtype == expected  # noqa: B023


@each(MEASURES + ROW_FORMS, quick=CORE)
def test_exports_for_cuda(measure):
    """Batched and differentiated in float32 too, which is where float64 steps inside can break."""
    graph = replace(jaxnet.stack([as_slots(example(300), 2000)] * 2), directed=True)

    def value_and_gradient(member):
        def value(weights):
            return measure(member.with_weights(weights), measure.parameter)

        return jax.grad(lambda w: value(w).sum())(member.weights) if measure.smooth else (), value(
            member.weights
        )

    exported = jax.export.export(jax.jit(jax.vmap(value_and_gradient)), platforms=["cuda"])(graph)
    module = exported.mlir_module()
    # Host callbacks and LAPACK are custom calls too.
    calls = set(re.findall(r"custom_call @(\w+)", module))
    assert calls <= {"cusolver_potrf_ffi"}
    products = re.findall(r"stablehlo\.dot_general.*", module)
    assert all("precision = [HIGHEST, HIGHEST]" in product for product in products)
    assert products or measure.name not in ("katz_similarity", "resistance_distance")


@each([measure for measure in MEASURES + ROW_FORMS if measure.smooth], quick=CORE)
@pytest.mark.usefixtures("float64")
def test_derivatives(measure):
    """First and second derivatives against central differences, in a batch with a bad member."""
    graph = as_slots(example(measure.size), 6 * measure.size)
    parameter = 1e-11 if measure.name in TAKE_TOL else measure.parameter
    rng, step = np.random.default_rng(0), 1e-5
    direction = graph.weights * rng.normal(size=graph.capacity)

    def loss(weights):
        values = measure(graph.with_weights(weights), parameter)
        return jnp.sqrt(1 + jnp.where(jnp.isinf(values), 0, values) ** 2).sum()

    @jax.jit
    @jax.vmap
    def derivatives(weights):
        return jax.jvp(jax.value_and_grad(loss), (weights,), (direction,))

    shifted = [graph.weights + shift * step * direction for shift in (0, 1, -1)]
    batch = jnp.stack([*shifted, -graph.weights, 0 * graph.weights])
    (values, gradients), (slopes, curvatures) = derivatives(batch)
    difference = (values[1] - values[2]) / (2 * step)
    np.testing.assert_allclose([gradients[0] @ direction, slopes[0]], difference, rtol=1e-5)
    expected = (gradients[1] - gradients[2]) / (2 * step)
    assert np.linalg.norm(curvatures[0] - expected) <= 1e-5 * np.linalg.norm(expected)
    assert not gradients[0][graph.senders == graph.num_nodes].any()
    assert np.isnan([values[3], slopes[3]]).all()
    assert np.isnan([gradients[3], curvatures[3]]).all()
    # Without edges, only a fraction of 1/λ₁ has no meaning.
    by_fraction = measure.name.split()[0] in (
        "katz_similarity",
        "katz_centrality",
        "lhn_similarity",
    )
    assert (np.isnan if by_fraction else np.isfinite)([values[4], *gradients[4]]).all()


EXACT = {
    "katz_similarity log": exact.log_katz_similarity,
    "erdos_numbers power": partial(exact.erdos_numbers, power=2),
}
WEAK, WEAKER = 1e-5, 1e-11
ALWAYS_RIGHT = {"self_consistent_erdos_numbers": 1e-2, "importance_centrality": 1e-3}
"""In place of `WEAK`, for the measures that refuse sooner."""
COSTLY = {"self_consistent_erdos_numbers", "erdos_numbers power", "simrank"}
ENTRIES = ([0, 0, 0, 2, 5, 7, 7, 7], [1, 3, 7, 6, 6, 0, 2, 7])
SMALL_BESIDE_ONE = {
    "katz_similarity log": 1e-6,
    "pearson_similarity": 1e-6,
    "pearson_similarity rows": 1e-6,
    "current_flow_betweenness": 1e-6,
}
"""The absolute errors of the measures that can be 0 by cancellation."""
NEAR_TIE = {("tied rings", WEAKER)}
MAY_BE_REFUSED = {
    "spectral_radius": NEAR_TIE,
    "katz_similarity": NEAR_TIE,
    "katz_centrality": NEAR_TIE,
    "lhn_similarity": NEAR_TIE,
    "eigenvector_centrality": NEAR_TIE,
    "current_flow_betweenness": {(name, WEAKER) for name in weak_cuts(1) if name != "leaf"},
    "importance_centrality": {(name, WEAKER) for name in weak_cuts(1) if name != "leaf"},
    "self_consistent_erdos_numbers": {(name, WEAKER) for name in weak_cuts(1)},
}


@each(
    [measure for measure in MEASURES + ROW_FORMS if measure.smooth], quick={"resistance_distance"}
)
def test_values_and_derivatives_at_weak_cuts(measure, monkeypatch):
    """In float32, against decimals. Both modes are held to 2% for single entries of the result."""
    ends = np.triu_indices(8, 1)
    graph = jaxnet.Graph.from_edges(*ends, num_nodes=8)
    reference = EXACT.get(measure.name) or getattr(exact, measure.name.split()[0])
    parameter = 0.005 if measure.name in TAKE_TOL else measure.parameter

    def some(values):
        return values[ENTRIES] if values.ndim == 2 else values.reshape(-1)

    @jax.jit
    def run(weights, edges):
        def moved(changes):
            values = measure(graph.with_weights(weights.at[edges].add(changes)), parameter)
            return some(values), values

        entries, push, values = jax.linearize(moved, jnp.zeros(3), has_aux=True)
        (backward,) = jax.vmap(jax.linear_transpose(push, jnp.zeros(3)))(jnp.eye(entries.size))
        return values, jax.vmap(push, out_axes=1)(jnp.eye(3)), backward

    # An iteration that is going to be refused need not take long over it.
    monkeypatch.setattr(implicit, "MAX_STEPS", 10_000)
    kinds = ["cliques", "leaf"] if measure.name in COSTLY else weak_cuts(1)
    for name, weak in product(kinds, [ALWAYS_RIGHT.get(measure.name, WEAK), WEAKER]):
        matrix = weak_cuts(weak)[name]
        weights = matrix[ends]
        edges = np.array([np.where(weights > 0, weights, np.inf).argmin(), 0, weights.argmax()])
        values, *jacobians = map(np.asarray, run(weights.astype(np.float32), edges))
        refusable = (name, weak) in MAY_BE_REFUSED.get(measure.name.split()[0], ())
        if refusable and np.isnan(values).all():
            continue
        directions = [np.asarray(graph.with_weights(np.eye(28)[k]).to_dense()) for k in edges]
        expected, slopes = exact.linearize(reference, matrix, directions)
        rtol = 6e-3 if measure.name in TAKE_TOL else 1e-4
        atol = SMALL_BESIDE_ONE.get(measure.name, 0)
        np.testing.assert_allclose(values, expected, rtol, atol, err_msg=f"{name} {weak}")
        if refusable and all(np.isnan(jacobian).any() for jacobian in jacobians):
            continue
        # The derivatives of these are accurate beside their largest entry.
        in_norm = measure.name in (*SMALL_BESIDE_ONE, "eigenvector_centrality", "simrank")
        scale = abs(expected).max() if in_norm else some(expected)
        for jacobian in jacobians:
            assert_gradients(jacobian, np.transpose([*map(some, slopes)]), weights[edges], scale)


@each([measure for measure in MEASURES if not measure.smooth], quick={"hop_distances"})
def test_a_weak_link_counts_in_full_where_weights_are_ignored(measure):
    for matrix in map(weak_cuts(1e-30).get, ["cliques", "leaf", "kernel"]):
        expected = measure(np.sign(matrix), measure.parameter)
        np.testing.assert_array_equal(measure(matrix, measure.parameter), expected)
