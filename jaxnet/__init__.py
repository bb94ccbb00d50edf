"""Proximity in networks with JAX: batched, differentiable and accurate in float32."""

from jaxnet.centrality.betweenness import betweenness_centrality
from jaxnet.centrality.current_flow import current_flow_betweenness
from jaxnet.centrality.degree import degree_centrality
from jaxnet.centrality.eigenvector import eigenvector_centrality
from jaxnet.centrality.erdos import erdos_centrality, importance_centrality
from jaxnet.centrality.katz import katz_centrality
from jaxnet.centrality.non_backtracking import non_backtracking_centrality
from jaxnet.centrality.pagerank import pagerank
from jaxnet.centrality.random_walk import random_walk_centrality
from jaxnet.communities.tiers import erdos_communities
from jaxnet.core.checks import ConvergenceError
from jaxnet.dynamics.epidemics.curves import Curves, sir_curves
from jaxnet.dynamics.epidemics.sir import Epidemic, mean_infection_time, simulate_sir
from jaxnet.dynamics.searching.guidance import search_guidance
from jaxnet.dynamics.searching.search import Searches, search
from jaxnet.electrical.kirchhoff import edge_effects, kirchhoff_index
from jaxnet.electrical.new_edges import best_new_edges
from jaxnet.electrical.potentials import potentials, resistance_embedding
from jaxnet.generators.block_model import erdos_renyi, stochastic_block_model
from jaxnet.generators.geometric import random_geometric
from jaxnet.generators.grid import grid_graph
from jaxnet.generators.lfr.benchmark import lfr_benchmark
from jaxnet.generators.likelihood import stochastic_block_model_log_prob
from jaxnet.generators.preferential import barabasi_albert
from jaxnet.generators.rewiring.configuration import configuration_model
from jaxnet.generators.rewiring.rewire import rewire
from jaxnet.generators.small_world import watts_strogatz
from jaxnet.graph.batch import stack
from jaxnet.graph.container import Graph
from jaxnet.graph.convert import as_graph
from jaxnet.graph.structure import connected_components, degrees, largest_component, reachable
from jaxnet.io.convert import as_network
from jaxnet.io.network import Network
from jaxnet.io.read import read_graph
from jaxnet.links.metrics import auc, hits_at, mean_reciprocal_rank
from jaxnet.links.model import LinkModel, fit_link_model
from jaxnet.links.scores import link_scores
from jaxnet.links.split import Split, split_edges
from jaxnet.plots.network import draw
from jaxnet.proximity.communicability import communicability
from jaxnet.proximity.correlation import cosine_similarity, pearson_similarity
from jaxnet.proximity.erdos import erdos_numbers, importance, solve_erdos_numbers
from jaxnet.proximity.euclidean import euclidean_distance
from jaxnet.proximity.hops import hop_distances
from jaxnet.proximity.katz import katz_similarity
from jaxnet.proximity.laplacian import laplacian_pinv, mean_first_passage_time, resistance_distance
from jaxnet.proximity.lhn import lhn_similarity
from jaxnet.proximity.neighbourhood import (
    adamic_adar,
    common_neighbors,
    jaccard_similarity,
    resource_allocation,
)
from jaxnet.proximity.pagerank import personalized_pagerank
from jaxnet.proximity.self_consistent import self_consistent_erdos_numbers
from jaxnet.proximity.simrank import simrank
from jaxnet.proximity.spectral_radius import spectral_radius
from jaxnet.queries.nearest import Nearest, nearest
from jaxnet.solvers.fixed_point import Solution
from jaxnet.statistics.blocks import block_means, mean_proximity
from jaxnet.statistics.clustering import clustering
from jaxnet.statistics.mean_field import erdos_mean_field
from jaxnet.statistics.overlap import top_overlap
from jaxnet.statistics.power_law import fit_power_law
from jaxnet.sweeps.nulls import null_test
from jaxnet.sweeps.refusals import allow_refusals
from jaxnet.sweeps.report import FailedReplicatesWarning, NonFiniteResultsWarning
from jaxnet.sweeps.run import sweep
from jaxnet.sweeps.stored import open_sweep
from jaxnet.version import __version__

__all__ = [
    "ConvergenceError",
    "Curves",
    "Epidemic",
    "FailedReplicatesWarning",
    "Graph",
    "LinkModel",
    "Nearest",
    "Network",
    "NonFiniteResultsWarning",
    "Searches",
    "Solution",
    "Split",
    "__version__",
    "adamic_adar",
    "allow_refusals",
    "as_graph",
    "as_network",
    "auc",
    "barabasi_albert",
    "best_new_edges",
    "betweenness_centrality",
    "block_means",
    "clustering",
    "common_neighbors",
    "communicability",
    "configuration_model",
    "connected_components",
    "cosine_similarity",
    "current_flow_betweenness",
    "degree_centrality",
    "degrees",
    "draw",
    "edge_effects",
    "eigenvector_centrality",
    "erdos_centrality",
    "erdos_communities",
    "erdos_mean_field",
    "erdos_numbers",
    "erdos_renyi",
    "euclidean_distance",
    "fit_link_model",
    "fit_power_law",
    "grid_graph",
    "hits_at",
    "hop_distances",
    "importance",
    "importance_centrality",
    "jaccard_similarity",
    "katz_centrality",
    "katz_similarity",
    "kirchhoff_index",
    "laplacian_pinv",
    "largest_component",
    "lfr_benchmark",
    "lhn_similarity",
    "link_scores",
    "mean_first_passage_time",
    "mean_infection_time",
    "mean_proximity",
    "mean_reciprocal_rank",
    "nearest",
    "non_backtracking_centrality",
    "null_test",
    "open_sweep",
    "pagerank",
    "pearson_similarity",
    "personalized_pagerank",
    "potentials",
    "random_geometric",
    "random_walk_centrality",
    "reachable",
    "read_graph",
    "resistance_distance",
    "resistance_embedding",
    "resource_allocation",
    "rewire",
    "search",
    "search_guidance",
    "self_consistent_erdos_numbers",
    "simrank",
    "simulate_sir",
    "sir_curves",
    "solve_erdos_numbers",
    "spectral_radius",
    "split_edges",
    "stack",
    "stochastic_block_model",
    "stochastic_block_model_log_prob",
    "sweep",
    "top_overlap",
    "watts_strogatz",
]
