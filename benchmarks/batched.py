"""Every kernel on a batch of 512-node networks, against dense linear algebra on that device"""

import time
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

import jaxnet
from benchmarks.catalogue import FRACTION, KERNELS
from benchmarks.report import surviving
from benchmarks.timing import best_of, in_threads, optional, ratio, seconds

SIZE, TOL, POWER_STEPS = 512, 0.005, 10


def radius(xp, matrix, eye):
    """Power steps, as many as these networks need."""
    vector = matrix.sum(-1)[..., None]
    for _ in range(POWER_STEPS):
        vector = matrix @ (vector / (vector**2).sum(-2)[..., None] ** 0.5)
    return (vector**2).sum(-2)[..., 0] ** 0.5


def katz(xp, matrix, eye):
    return xp.linalg.inv(eye - FRACTION / radius(xp, matrix, eye)[..., None, None] * matrix)


def resistance(xp, matrix, eye):
    inverse = xp.linalg.inv(eye * matrix.sum(-1)[..., None] - matrix + 1 / SIZE)
    own = (inverse * eye).sum(-1)
    return own[..., None] + own[..., None, :] - 2 * inverse


def erdos(xp, matrix, eye):
    """The paper's iteration, as dense products."""
    degree = matrix.sum(-1)[..., None, :]

    def step(state):
        updated = (1 - eye) * degree / (1 / (state[0] + 1) @ matrix)
        return updated, abs(updated - state[0]).max()

    state = (1 - eye + 0 * matrix, np.float32(1))
    if xp is jnp:
        return jax.lax.while_loop(lambda state: state[1] > TOL, step, state)[0]
    while state[1] > TOL:
        state = step(state)
    return state[0]


BASELINES = {
    "spectral_radius": radius,
    "katz_similarity": katz,
    "resistance_distance": resistance,
    "erdos_numbers": erdos,
}


def in_plain_jax(baseline, matrices):
    compiled = jax.jit(jax.vmap(lambda matrix: baseline(jnp, matrix, jnp.eye(SIZE))))

    def call():
        with jax.default_matmul_precision("highest"):
            return compiled(matrices)

    return call(), partial(seconds, call)


def in_torch(torch, baseline, matrices):
    device = "cpu" if jax.default_backend() == "cpu" else "cuda"
    tensors, eye = torch.tensor(np.asarray(matrices), device=device), torch.eye(SIZE, device=device)
    call = partial(baseline, torch, tensors, eye)
    # Reading one number waits for the device.
    return call().cpu().numpy(), partial(seconds, lambda: call().ravel()[0].item())


def run(data):
    count = 4 if jax.default_backend() == "cpu" else 128
    keys = jax.random.split(jax.random.key(0), count)
    graphs = jax.vmap(lambda key: jaxnet.barabasi_albert(key, SIZE, 10))(keys)
    matrices = jax.vmap(jaxnet.Graph.to_dense)(graphs)
    rivals = {"Plain `jit(vmap(...))`": in_plain_jax}
    if torch := optional("torch"):
        rivals["PyTorch"] = partial(in_torch, torch)

    def compile_kernel(name):
        began = time.perf_counter()
        compiled = jax.jit(KERNELS[name]).lower(graphs).compile()
        return partial(compiled, graphs), time.perf_counter() - began

    def contest(name, compiled):
        ours, compilation = compiled
        timers = {"jaxnet": partial(seconds, ours)}
        assert not np.isnan(ours()).any(), name
        for rival, prepare in rivals.items() if name in BASELINES else ():
            result, timers[rival] = prepare(BASELINES[name], matrices)
            np.testing.assert_allclose(result, ours(), rtol=0.01, atol=1e-5)
        times = dict(zip(timers, best_of(3, *timers.values()), strict=True))
        return {
            f"Per network of {count}, ms": f"{times['jaxnet'] / count * 1e3:,.3f}",
            **{r: ratio(times[r], times["jaxnet"]) if r in times else "" for r in rivals},
            "Compilation, s": f"{compilation:.1f}",
        }

    # Those with a baseline come first, in case time is short. None is timed while others compile.
    for names in (list(BASELINES), [name for name in KERNELS if name not in BASELINES]):
        for name, compiled in list(in_threads(partial(surviving, compile_kernel), names)):
            row = compiled if isinstance(compiled, dict) else surviving(contest, name, compiled)
            yield {"Kernel": f"`{name}`", **row}
