"""Compile the studies and every measure for an H100, and report what the programs would do.

Nothing runs. This fails if a program does not compile, or takes more memory than jaxnet estimates.
"""

import argparse
import os
import sys
import time
from functools import partial
from pathlib import Path

os.environ["JAX_PLATFORMS"] = "cpu"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import jax
from jax.experimental import topologies

import jaxnet
from benchmarks.catalogue import FRACTION, KERNELS
from benchmarks.h100.cost import CompiledProgram
from benchmarks.report import Report, surviving
from jaxnet.core.footprint import estimate_bytes
from jaxnet.core.lockstep import FALLBACK
from jaxnet.studies import erdos, katz

BATCH, SIZE, DEGREE = 512, 512, 20
LARGE_BATCH = 16 * BATCH
TARGET = Path(__file__).with_name("h100.textproto")


def random_graph(key):
    return jaxnet.erdos_renyi(key, SIZE, DEGREE / (SIZE - 1))


def whole_katz(key):
    network = jaxnet.stochastic_block_model(key, katz.SIZES, katz.PROBABILITIES)
    similarity = jaxnet.katz_similarity(network, fraction=FRACTION)
    return jaxnet.block_means(similarity, katz.LABELS, num_blocks=len(katz.SIZES))


def whole_erdos(key):
    return jaxnet.erdos_numbers(random_graph(key)).mean()


def programs():
    """By name, a function and the shapes of its arguments."""
    keys, many = (
        jax.eval_shape(partial(jax.random.split, num=count), jax.random.key(0))
        for count in (BATCH, LARGE_BATCH)
    )
    graphs, large = (jax.eval_shape(jax.vmap(random_graph), each) for each in (keys, many))
    return {
        "katz_study": (jax.vmap(katz.block_similarity), keys, jax.ShapeDtypeStruct((BATCH,), "f")),
        "erdos_study": (jax.vmap(partial(erdos.pair_closeness, mean_degree=DEGREE)), keys),
        "whole_katz": (jax.vmap(whole_katz), keys),
        "whole_erdos": (jax.vmap(whole_erdos), keys),
        **{name: (jax.vmap(function), graphs) for name, function in KERNELS.items()},
        "erdos_power": (jax.vmap(partial(jaxnet.erdos_numbers, power=2)), graphs),
        "large_batch": (jaxnet.erdos_numbers, large),
    }


def inspect(device, function, *shapes):
    sharding = jax.sharding.NamedSharding(jax.sharding.Mesh([device], "gpu"), jax.P())
    placed = jax.tree.map(lambda x: x.update(sharding=sharding), shapes)
    count, began = jax.tree.leaves(shapes)[0].shape[0], time.perf_counter()
    traced = jax.jit(function).trace(*placed)
    compiled = traced.lower().compile()
    seconds, memory = time.perf_counter() - began, compiled.memory_analysis()
    held, estimate = memory.temp_size_in_bytes + memory.output_size_in_bytes, estimate_bytes(traced)
    if held > estimate:
        raise MemoryError(f"it takes {held:,} bytes, but jaxnet estimates {estimate:,}")
    cost = CompiledProgram(compiled.as_text()).cost(skipped=FALLBACK)
    return {
        "Written per network, MB": f"{cost.written.total() / count / 1e6:,.1f}",
        "Held per network, MB": f"{held / count / 1e6:,.1f}",
        "Estimate, MB": f"{estimate / count / 1e6:,.1f}",
        "Launches per batch": f"{cost.launches:,}",
        "Returns to the host": f"{cost.returns:,}",
        "Compilation, s": f"{seconds:.0f}",
    }


def main():
    known = programs()
    parser = argparse.ArgumentParser(prog="python tasks.py h100", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(known)}; by default all")
    parser.add_argument("--out", type=Path, help="a file that also gets the results")
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"no program {unknown.pop()!r}")
    target = TARGET.read_text(encoding="utf-8")
    topology = topologies.get_topology_desc(platform="cuda", target_config=target, topology="1x1x1")
    report = Report(options.out)
    report.show(f"Compiled for an H100 by JAX {jax.__version__}, and not run")
    for name in options.names or known:
        row = surviving(inspect, *topology.devices, *known[name])
        report.add({"Program": f"`{name}`", **row})
        jax.clear_caches()
    sys.exit(report.failed)


if __name__ == "__main__":
    main()
