"""Time and memory by size at mean degree 20, and the share of the hardware's rate"""

from functools import partial
from time import perf_counter

import jax
import jax.numpy as jnp
import numpy as np

import jaxnet
from benchmarks.timing import seconds

SIZES = (128, 512, 2048, 4096)
DEGREE = 20


def best_time(function, *arguments):
    first = seconds(function, *arguments)
    return min(seconds(function, *arguments) for _ in range(int(np.clip(1 / first, 2, 30))))


def hardware_rates():
    """Operations per second in a large product, and bytes per second in a pass over memory."""
    size = 2048 if jax.default_backend() == "cpu" else 8192
    matrix, vector = jnp.ones((size, size)), jnp.ones(2**26)
    product = jax.jit(partial(jnp.matmul, precision="highest"))
    # In place, since fresh pages would cost more than the pass.
    step, passes = jax.jit(lambda x: x + 1, donate_argnums=0), []
    for _ in range(10):
        start = perf_counter()
        vector = step(vector).block_until_ready()
        passes.append(perf_counter() - start)
    return {
        "products": 2 * size**3 / best_time(product, matrix, matrix),
        "bandwidth": 2 * vector.nbytes / min(passes),
    }


def inverse(graph):
    """The operations in the inverse of a general matrix."""
    return "products", 2 * graph.num_nodes**3


def steps(count, bytes_per_number=4):
    """Per target, a step has to read a number per arc, and to read and write one per node."""

    def work(graph):
        numbers = (DEGREE + 2) * graph.num_nodes**2
        return "bandwidth", float(count(graph)) * numbers * bytes_per_number

    return work


def levels(graph):
    hops = jaxnet.hop_distances(graph)
    return hops.max(where=hops < np.inf, initial=0)


KERNELS = {
    "spectral_radius": (jaxnet.spectral_radius, None),
    "katz_similarity": (partial(jaxnet.katz_similarity, fraction=0.5), inverse),
    "resistance_distance": (jaxnet.resistance_distance, inverse),
    "mean_first_passage_time": (jaxnet.mean_first_passage_time, inverse),
    "erdos_numbers": (
        jaxnet.erdos_numbers,
        steps(lambda graph: jaxnet.solve_erdos_numbers(graph).num_steps),
    ),
    "hop_distances": (jaxnet.hop_distances, steps(levels)),
    "betweenness_centrality": (
        jaxnet.betweenness_centrality,
        steps(lambda graph: 2 * levels(graph) - 1, 8),
    ),
}


def run(data):
    rates = hardware_rates()
    yield {
        "Matrix products, Gflop/s": f"{rates['products'] / 1e9:,.0f}",
        "Memory bandwidth, GB/s": f"{rates['bandwidth'] / 1e9:,.0f}",
    }
    graphs = [jaxnet.erdos_renyi(jax.random.key(0), size, DEGREE / (size - 1)) for size in SIZES]
    for name, (function, work) in KERNELS.items():
        row, shares = {"Kernel": f"`{name}`"}, []
        for graph in graphs:
            compiled = jax.jit(function).lower(graph).compile()
            memory, time = compiled.memory_analysis(), best_time(compiled, graph)
            megabytes = (memory.temp_size_in_bytes + memory.output_size_in_bytes) / 1e6
            row[f"{graph.num_nodes} nodes"] = f"{time * 1e3:,.1f} ms, {megabytes:,.1f} MB"
            if work and graph.num_nodes in (512, 4096):
                limit, amount = work(graph)
                shares.append(f"{amount / time / rates[limit]:.0%}")
        yield row | {"Share at 512; 4096": f"{'; '.join(shares)} of {limit}" if work else ""}
