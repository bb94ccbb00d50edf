"""Every measure and process as a function of one graph, for the checks that cover them all."""

from functools import partial

import jax
import numpy as np

import jaxnet
from jaxnet.queries.declaration import CENTRALITIES, PAIR_MEASURES

FRACTION = 0.5


def epidemics(graph):
    return jaxnet.mean_infection_time(jax.random.key(0), graph, runs=1, recovery_rate=0.5)


def searches(graph):
    targets, sources = np.arange(64), np.broadcast_to(np.arange(64, 128), (64, 64))
    guidance = jaxnet.search_guidance(graph, "degree", targets)
    return jaxnet.search(jax.random.key(0), graph, guidance, sources, targets).hops


def rewired_clustering(graph):
    return jaxnet.clustering(jaxnet.rewire(jax.random.key(0), graph))


def _with_parameters(measure):
    options = {"fraction": FRACTION} if "fraction" in measure.parameters else measure.defaults
    return partial(measure.function, **options)


KERNELS = {
    "spectral_radius": jaxnet.spectral_radius,
    **{
        measure.function.__name__: _with_parameters(measure)
        for measure in (*PAIR_MEASURES.values(), *CENTRALITIES.values())
    },
    "mean_infection_time": epidemics,
    "search": searches,
    "erdos_communities": jaxnet.erdos_communities,
    "fit_link_model": partial(jaxnet.fit_link_model, jax.random.key(0)),
    "clustering": jaxnet.clustering,
    "rewire": rewired_clustering,
}
