"""The back end that NetworkX loads for `backend="jaxnet"`. It finds each function by its name."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import networkx as nx

from jaxnet.networkx_backend.betweenness import (
    betweenness_centrality,
    current_flow_betweenness_centrality,
)
from jaxnet.networkx_backend.convert import convert_from_nx, convert_to_nx
from jaxnet.networkx_backend.laplacian import (
    effective_graph_resistance,
    kemeny_constant,
    resistance_distance,
)
from jaxnet.networkx_backend.similarity import (
    communicability,
    communicability_exp,
    simrank_similarity,
)
from jaxnet.networkx_backend.spectral import (
    eigenvector_centrality,
    eigenvector_centrality_numpy,
    katz_centrality,
    katz_centrality_numpy,
    pagerank,
)
from jaxnet.networkx_backend.support import OBJECTIONS
from jaxnet.networkx_backend.worth import is_worth_compiling

__all__ = [
    "betweenness_centrality",
    "can_run",
    "communicability",
    "communicability_exp",
    "convert_from_nx",
    "convert_to_nx",
    "current_flow_betweenness_centrality",
    "effective_graph_resistance",
    "eigenvector_centrality",
    "eigenvector_centrality_numpy",
    "katz_centrality",
    "katz_centrality_numpy",
    "kemeny_constant",
    "pagerank",
    "resistance_distance",
    "should_run",
    "simrank_similarity",
]


def can_run(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool | str:
    """True, or the reason why this call is declined."""
    if name not in OBJECTIONS:
        return f"jaxnet has no {name}"
    ours = inspect.signature(globals()[name])
    theirs = inspect.signature(getattr(nx, name)).parameters
    if new := sorted(set(theirs) - set(ours.parameters) - {"backend", "backend_kwargs"}):
        return f"this version of NetworkX has an argument that jaxnet does not know, {new[0]}"
    call = ours.bind(*args, **kwargs)
    call.apply_defaults()
    return next(OBJECTIONS[name](**call.arguments), True)


def should_run(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool | str:
    """NetworkX asks this before it picks a back end by priority, but not for `backend=`."""
    graph = args[0] if args else kwargs["G"]
    return is_worth_compiling(name, graph.number_of_nodes(), graph.number_of_edges()) or (
        "NetworkX finishes a graph of this size before jaxnet has compiled"
    )
