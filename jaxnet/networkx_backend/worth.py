"""Whether a call would keep NetworkX busy for longer than jaxnet takes to compile."""

from collections.abc import Callable

COMPILATION_SECONDS = 2.0

NETWORKX_SECONDS: dict[str, Callable[[int, int], float]] = {
    "betweenness_centrality": lambda nodes, edges: nodes * (nodes + edges / 4) / 7e5,
    "communicability": lambda nodes, edges: nodes**2 / 2e6,
    "communicability_exp": lambda nodes, edges: nodes**2 / 1e6,
    "current_flow_betweenness_centrality": lambda nodes, edges: nodes * edges / 1e6,
    "effective_graph_resistance": lambda nodes, edges: nodes**3 / 1e10,
    "eigenvector_centrality": lambda nodes, edges: edges / 2e5,
    "eigenvector_centrality_numpy": lambda nodes, edges: edges / 5e5,
    "katz_centrality": lambda nodes, edges: edges / 5e4,
    "katz_centrality_numpy": lambda nodes, edges: nodes**3 / 2e10,
    "kemeny_constant": lambda nodes, edges: nodes**3 / 1e10,
    "pagerank": lambda nodes, edges: edges / 6e5,
    "resistance_distance": lambda nodes, edges: nodes**3 / 3e9,
    "simrank_similarity": lambda nodes, edges: nodes**3 / 4e8,
}
"""Rough fits to its times on random graphs, on one core."""


def is_worth_compiling(name: str, num_nodes: int, num_edges: int) -> bool:
    return NETWORKX_SECONDS[name](num_nodes, num_edges) > COMPILATION_SECONDS
