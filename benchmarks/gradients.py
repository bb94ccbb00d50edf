"""Value and gradient by all weights, against the value alone"""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

import jaxnet
from benchmarks.compilation import MEASURES
from benchmarks.erdos import generate
from benchmarks.timing import best_of, in_new_process, seconds


def loss_of(measure, graph):
    def loss(weights):
        values = measure(graph.with_weights(weights))
        return jnp.sqrt(1 + jnp.where(jnp.isinf(values), 0, values)).mean()

    return loss


def cost(name, graph):
    loss = loss_of(MEASURES[name], graph)
    value, both = jax.jit(loss), jax.jit(jax.value_and_grad(loss))
    # The derivative along the weights themselves is known, since a change of unit only rescales.
    power = {"spectral_radius": 1, "erdos_numbers": -1, "resistance_distance": -1}.get(name, 0)
    values = np.asarray(MEASURES[name](graph), float)
    values = np.where(np.isinf(values), 0, values)
    terms = np.asarray(both(graph.weights)[1] * graph.weights, float)
    expected = power * (values / (2 * np.sqrt(1 + values))).mean()
    np.testing.assert_allclose(terms.sum(), expected, atol=0.01 * np.abs(terms).sum())
    alone, together = best_of(15, *(partial(seconds, f, graph.weights) for f in (value, both)))
    return f"{together * 1e3:.1f} / {alone * 1e3:.1f} ms = {together / alone:.1f}×"


def erdos_gradient(source, **options):
    graph = jaxnet.read_graph(source).graph if source else generate(jax.random.key(0), "random", 4)
    gradient = jax.grad(loss_of(partial(jaxnet.erdos_numbers, **options), graph))(graph.weights)
    assert np.isfinite(gradient).all()
    return int(jaxnet.solve_erdos_numbers(graph, **options).num_steps)


def run(data):
    models = [("random", 4), ("Barabási–Albert", 20)]
    for name in MEASURES:
        costs = {
            f"{model}, mean degree {degree}": cost(name, generate(jax.random.key(0), model, degree))
            for model, degree in models
        }
        yield {"Measure, 512 nodes": f"`{name}`", **costs}
    cases = {f"all rows, 512 nodes, tol={tol}": (None, {"tol": tol}) for tol in (0.1, 0.005, 1e-8)}
    if data:
        cases["one row of ca-CondMat.txt"] = (data / "ca-CondMat.txt", {"rows": 0})
    for work, (source, options) in cases.items():
        steps, peak = in_new_process(partial(erdos_gradient, source, **options))
        yield {
            "Gradient of Erdős numbers": work,
            "Steps": steps,
            "Peak memory, GB": f"{peak:.2f}",
        }
