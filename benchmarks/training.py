"""A gradient step, against the plain JAX that a researcher would write"""

from functools import partial

import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np

import jaxnet
from benchmarks.timing import best_of, seconds, versus

SIZE, DAMPING, PLAIN_STEPS = 20_000, 0.85, 80


def minibatch():
    """128 graphs like molecules: trees of 9 to 40 nodes with a few rings."""
    rng, graphs = np.random.default_rng(0), []
    for seed, size in enumerate(rng.integers(9, 41, 128).tolist()):
        graph = nx.random_labeled_tree(size, seed=seed)
        graph.add_edges_from(rng.choice(size, 2, replace=False).tolist() for _ in range(size // 8))
        graphs.append(jaxnet.as_graph(graph))
    batch = jaxnet.stack(graphs, num_nodes=40)
    return batch.with_weights(rng.uniform(0.5, 1.5, batch.weights.shape).astype(np.float32))


def regularised_resistance(graph):
    matrix = jnp.zeros((graph.num_nodes,) * 2).at[graph.senders, graph.receivers].add(graph.weights)
    matrix += matrix.T
    exists = graph.node_mask.astype(matrix.dtype)
    regulariser = jnp.outer(exists, exists) / exists.sum() + jnp.diag(1 - exists)
    inverse = jnp.linalg.inv(jnp.diag(matrix.sum(axis=1)) - matrix + regulariser)
    return jnp.diag(inverse)[:, None] + jnp.diag(inverse)[None, :] - 2 * inverse


def resistance_loss(measure, weights, batch):
    counted = batch.node_mask[:, :, None] & batch.node_mask[:, None, :]
    return jnp.log1p(jnp.where(counted, measure(batch.with_weights(weights)), 0)).mean()


def plain_pagerank(graph, rows):
    """Power steps with nodes along the first axis, which is the quicker layout."""
    senders, receivers, weights = graph.senders, graph.receivers, graph.weights
    if not graph.directed:
        senders, receivers = jnp.append(senders, receivers), jnp.append(receivers, senders)
        weights = jnp.append(weights, weights)
    shares = weights / jax.ops.segment_sum(weights, senders, graph.num_nodes)[senders]
    restarts = jax.nn.one_hot(rows, graph.num_nodes).T

    def step(ranks, _):
        arrivals = jax.ops.segment_sum(shares[:, None] * ranks[senders], receivers, len(ranks))
        return DAMPING * arrivals + (1 - DAMPING) * restarts, None

    # Gathering again in the backward pass is quicker than storing 80 arrays over all arcs.
    return jax.lax.scan(jax.checkpoint(step), restarts, length=PLAIN_STEPS)[0].T


def pagerank_loss(measure, weights, graph, rows, scores):
    return (measure(graph.with_weights(weights), rows=rows) * scores).sum()


def compare(work, baseline, loss, measures, *arguments):
    ours, theirs = (partial(jax.jit(jax.grad(partial(loss, x))), *arguments) for x in measures)
    first = seconds(ours)
    expected = np.asarray(theirs())
    np.testing.assert_allclose(ours(), expected, rtol=1e-2, atol=1e-4 * abs(expected).max())
    times = best_of(
        int(np.clip(3 / seconds(theirs), 5, 100)), partial(seconds, ours), partial(seconds, theirs)
    )
    return versus(work, baseline, *times, first - times[0])


def run(data):
    batch = minibatch()
    yield compare(
        "all resistances of 128 graphs of 9 to 40 nodes",
        "regularised `jnp.linalg.inv`",
        resistance_loss,
        (jaxnet.resistance_distance, jax.vmap(regularised_resistance)),
        batch.weights,
        batch,
    )
    rng = np.random.default_rng(0)
    sources = {
        "Barabási–Albert, mean degree 10": nx.barabasi_albert_graph(SIZE, 5, seed=0),
        "directed, 5 arcs from each node": nx.DiGraph(
            zip(np.repeat(np.arange(SIZE), 5), rng.integers(0, SIZE, 5 * SIZE), strict=True)
        ),
        "grid": nx.grid_2d_graph(100, SIZE // 100),
    }
    for name, source in sources.items():
        graph = jaxnet.as_graph(source)
        yield compare(
            f"16 rows of personalised PageRank, {SIZE:,} nodes, {name}",
            f"{PLAIN_STEPS} plain steps",
            pagerank_loss,
            (jaxnet.personalized_pagerank, plain_pagerank),
            jnp.asarray(rng.uniform(0.5, 1.5, graph.capacity), jnp.float32),
            graph,
            jnp.asarray(rng.choice(SIZE, 16)),
            jnp.asarray(rng.normal(size=(16, SIZE)), jnp.float32),
        )
