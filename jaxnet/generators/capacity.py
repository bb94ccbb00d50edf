"""The capacity of a graph whose number of edges is not known while it is traced."""

ALL_PAIRS_LIMIT = 1024
"""Up to this many nodes, traced parameters get a slot for every pair by default."""


def all_pairs(num_nodes: int, traced: str) -> int:
    if num_nodes > ALL_PAIRS_LIMIT:
        raise ValueError(
            f"with {traced} and more than {ALL_PAIRS_LIMIT} nodes, pass capacity=, the most edges "
            "to expect; in a sweep you can name the parameter in static= instead"
        )
    return max(1, num_nodes * (num_nodes - 1) // 2)
