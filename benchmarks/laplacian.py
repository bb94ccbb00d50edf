"""Resistances among 20 nodes of large graphs. Each contestant has a process of its own"""

import time
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg, splu

import jaxnet
from benchmarks.timing import in_new_process, optional, ratio, seconds
from jaxnet.solvers.grounded import host

TERMINALS, TOLERANCE = 20, 1e-4
ROUNDS, LEAST_SECONDS = 2, 3.0


def landscape(side):
    """Log-normal cells, and a barrier that is thick enough to hold weak edges."""
    raster = np.random.default_rng(0).lognormal(0, 1, (side, side)).astype(np.float32)
    raster[:, side // 2 : side // 2 + 2] = 1e-6
    return jaxnet.grid_graph(raster)


def preferential(size):
    return jaxnet.barabasi_albert(jax.random.key(0), size, 5)


def published(path):
    network = jaxnet.read_graph(path)
    return network.subgraph(np.asarray(jaxnet.largest_component(network.graph).node_mask)).graph


def from_inverse(among_others):
    """The resistances, given the inverse among all terminals but the first, which is grounded."""
    inverse = np.pad(among_others, (1, 0))
    return np.diag(inverse)[:, None] + np.diag(inverse) - inverse - inverse.T


def laplacian_of(links):
    return sparse.diags_array(links.sum(axis=1)) - links


def by_splu(links, nodes):
    free = np.arange(links.shape[0]) != nodes[0]
    matrix = laplacian_of(links).tocsr()[free][:, free].T
    factor = splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    places = nodes[1:] - (nodes[1:] > nodes[0])
    currents = np.zeros((matrix.shape[0], places.size), order="F")
    currents[places, np.arange(places.size)] = 1
    return from_inverse(factor.solve(currents)[places])


def by_cg(links, nodes, rtol):
    matrix = laplacian_of(links).tocsr()
    diagonal = sparse.diags_array(1 / matrix.diagonal())

    def column(node):
        currents = np.zeros(matrix.shape[0])
        currents[[node, nodes[0]]] = 1, -1
        potentials, _ = cg(matrix, currents, rtol=rtol, M=diagonal)
        return potentials[nodes[1:]] - potentials[nodes[0]]

    return from_inverse([column(node) for node in nodes[1:]])


def with_scipy(solve, graph, nodes, **options):
    return partial(solve, graph.to_scipy().astype(float), nodes, **options)


def with_jaxscape(graph, nodes):
    from jax.experimental.sparse import BCOO
    from jaxscape import Graph, ResistanceDistance
    from jaxscape.solvers import CholmodSolver

    jax.config.update("jax_enable_x64", True)  # In float32 the barrier is lost.
    links = Graph(BCOO.from_scipy_sparse(graph.to_scipy().astype(float)))
    return partial(ResistanceDistance(solver=CholmodSolver()), links, nodes=jnp.asarray(nodes))


def with_jaxnet(graph, nodes):
    return partial(jaxnet.resistance_distance, graph, rows=nodes, columns=nodes)


def with_gradient(graph, nodes):
    def total(weights, graph):
        values = with_jaxnet(graph.with_weights(weights), nodes)()
        return values.sum(), values

    compiled = jax.jit(jax.value_and_grad(total, has_aux=True))

    def call():
        (total, values), gradient = compiled(graph.weights, graph)
        # All weights grown by a share lower every resistance by that share.
        slope = np.asarray(gradient, float) @ np.asarray(graph.weights, float)
        np.testing.assert_allclose(slope, -total, TOLERANCE)
        return values

    return call


def measure(prepare, make_graph):
    graph = make_graph()
    call = prepare(
        graph, np.random.default_rng(1).choice(graph.num_nodes, TERMINALS, replace=False)
    )
    values, times = np.asarray(call()), []
    while len(times) < ROUNDS or sum(times) < LEAST_SECONDS:
        while host._queues:  # Each round has to make its own factor.
            time.sleep(0.1)
        times.append(seconds(call))
    return values, min(times)


def contest(name, make_graph, rivals):
    def run(prepare):
        (values, taken), memory = in_new_process(measure, prepare, make_graph)
        return values, taken, memory

    expected, ours, memory = run(with_jaxnet)
    row = {"Graph": name, "Method": "jaxnet", "Seconds": f"{ours:.2f}", "GB": f"{memory:.2f}"}
    yield row | {"Difference": "", "Over jaxnet": ""}
    for method, prepare in {"jaxnet, with the gradient": with_gradient, **rivals}.items():
        values, taken, memory = run(prepare)
        difference = (abs(values - expected) / np.where(expected > 0, expected, np.inf)).max()
        yield row | {
            "Method": method,
            "Seconds": f"{taken:.2f}",
            "GB": f"{memory:.2f}",
            "Difference": f"{difference:.0e}{'' if difference <= TOLERANCE else ', too large'}",
            "Over jaxnet": ratio(taken, ours),
        }


def run(data):
    factors = {"`splu`": partial(with_scipy, by_splu)}
    if optional("jaxscape") and optional("cholespy"):
        factors["JAXScape with CHOLMOD"] = with_jaxscape
    # SciPy's default, and looser ones, which only a known answer can show to be enough.
    iterations = {
        f"`cg`, rtol {rtol:.0e}": partial(with_scipy, by_cg, rtol=rtol)
        for rtol in (1e-5, 1e-4, 1e-3)
    }
    if data:
        make = partial(published, data / "ca-CondMat.txt")
        yield from contest("ca-CondMat.txt", make, factors | iterations)
    # On rasters `cg` takes thousands of steps, and on the last graph a factor would be dense.
    for side in (500, 1000):
        yield from contest(f"{side} × {side} raster", partial(landscape, side), factors)
    yield from contest("Barabási–Albert, 10⁶ nodes", partial(preferential, 10**6), iterations)
