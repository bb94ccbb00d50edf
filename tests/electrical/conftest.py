import networkx as nx
import numpy as np
import pytest

import jaxnet
from jaxnet.solvers.grounded import factored, host, system

NODES, CAPACITY = 151, 900
"""No other test has this size, so what is compiled for it is always the sparse form."""


@pytest.fixture
def sparse(monkeypatch):
    monkeypatch.setattr(system, "DENSE_NODES", 100)


@pytest.fixture
def make_graph():
    def make(network, seed=0, spread=0.5, directed=False):
        """With a loop, a repeated edge, a small component, an isolated node and a masked one."""
        ends = np.array(nx.convert_node_labels_to_integers(network).edges)
        extra = [[3, 3], ends[0], [145, 146], [146, 147], [5, 150], [150, 9]]
        senders, receivers = np.concatenate([ends, extra]).T
        weights = np.random.default_rng(seed).lognormal(0, spread, senders.size).astype(np.float32)
        options = {"capacity": CAPACITY, "node_mask": np.arange(NODES) != 150, "directed": directed}
        return jaxnet.Graph.from_edges(senders, receivers, weights, num_nodes=NODES, **options)

    return make


@pytest.fixture
def host_calls(monkeypatch):
    """For each job on the host, whether its factor was exact."""
    calls, with_factor = [], host._with_factor

    def record(job, *arguments):
        return with_factor(lambda found: (calls.append(found.is_exact), job(found))[1], *arguments)

    monkeypatch.setattr(host, "_with_factor", record)
    return calls


@pytest.fixture(params=["mixing", "flat", "mixing, no factor", "flat, no factor"])
def graph(request, monkeypatch, make_graph, sparse):
    """Between them, these take the device, a factor, and the iteration on the host."""
    if fills_in := request.param.endswith("no factor"):
        monkeypatch.setattr(factored, "has_small_factor", lambda pattern: False)
    mixing, flat = nx.barabasi_albert_graph(144, 3, seed=0), nx.grid_2d_graph(2, 72)
    return make_graph(flat if request.param.startswith("flat") else mixing, seed=fills_in)
