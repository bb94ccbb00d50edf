"""Large graphs: time without compilation, and the peak memory of the whole process"""

from functools import partial

import jax
import numpy as np

import jaxnet
from benchmarks.erdos import generate
from benchmarks.timing import in_new_process, seconds


def timed(function, graph):
    compiled, results = jax.jit(function).lower(graph).compile(), []
    return seconds(lambda: results.append(jax.block_until_ready(compiled(graph)))), results[0]


def eight_rows(measure, size):
    """The time of the whole call, and for Erdős numbers that of one step."""
    graph = generate(jax.random.key(0), "random", 10, size)
    rows = np.arange(8)
    if measure == "Katz":
        time, found = timed(partial(jaxnet.katz_similarity, fraction=0.5, rows=rows), graph)
        alpha, row = 0.5 / float(jaxnet.spectral_radius(graph)), np.asarray(found[0], float)
        np.testing.assert_allclose(alpha * (graph.to_scipy() @ row)[1:], row[1:], rtol=1e-5)
        return time, ""
    time, solution = timed(partial(jaxnet.solve_erdos_numbers, rows=rows), graph)
    assert solution.converged
    setup, _ = timed(partial(jaxnet.solve_erdos_numbers, rows=rows, max_steps=1), graph)
    return time, f"{(time - setup) / (solution.num_steps - 1) * 1e3:.1f} ({solution.num_steps})"


def all_pairs(measure, model, degree):
    """The time, and the worst relative error in two rows or columns, against float64."""
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import cg

    graph = generate(jax.random.key(0), model, degree, 10_000)
    inside = np.flatnonzero(jaxnet.largest_component(graph).node_mask)
    time, found = timed(getattr(jaxnet, measure), graph)
    links, errors = graph.to_scipy().astype(float), []
    for target in inside[[0, -1]]:
        others = inside[inside != target]
        total = links.sum(axis=1)[others]
        if measure == "erdos_numbers":
            with jax.enable_x64(True):
                exact = np.asarray(jaxnet.erdos_numbers(links, rows=target, tol=1e-8))[others]
            errors.append(np.asarray(found)[target, others] / exact - 1)
        else:
            exact, _ = cg(diags_array(total) - links[others][:, others], total, rtol=1e-10)
            errors.append(np.asarray(found)[others, target] / exact - 1)
    return time, np.abs(errors).max()


def run(data):
    for measure in ("Katz", "Erdős"):
        for size in (100_000, 300_000, 1_000_000):
            (time, per_step), peak = in_new_process(eight_rows, measure, size)
            yield {
                "Eight rows": f"{measure}, {size:,} nodes, {5 * size:,} edges",
                "Seconds": f"{time:.1f}",
                "ms per step (steps)": per_step,
                "Peak memory, GB": f"{peak:.2f}",
            }
    for measure in ("erdos_numbers", "mean_first_passage_time"):
        for model in ("random", "Barabási–Albert"):
            for degree in (4, 20):
                (time, error), peak = in_new_process(all_pairs, measure, model, degree)
                yield {
                    "All pairs of 10,000 nodes": f"`{measure}`, {model}, mean degree {degree}",
                    "Seconds": f"{time:.1f}",
                    "Relative error": f"{error:.1e}",
                    "Peak memory, GB": f"{peak:.2f}",
                }
