"""Communities by Erdős numbers, Leiden and Infomap, against the known groups."""

import random

import igraph
import jax
import networkx
import numpy as np
from sklearn.metrics import adjusted_mutual_info_score

import jaxnet
from experiments.claims import Claim, mean
from experiments.figures import dots, finish, line, panels

METHODS = ["Erdős", "Leiden", "Infomap"]
MIXINGS = [0.1, 0.2, 0.3, 0.4, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8]
RECIPE = {"mean_degree": 20, "max_degree": 50, "degree_exponent": 2, "size_exponent": 1}
SIZES = {"small": (10, 50), "large": (20, 100)}


def compare(key, graph, groups):
    """Leiden maximises modularity until nothing changes, and Infomap takes the best of ten."""
    random.seed(int(jax.random.bits(key)))
    theirs = igraph.Graph.from_networkx(graph.to_networkx())
    found = [
        np.asarray(jaxnet.erdos_communities(graph)),
        theirs.community_leiden("modularity", n_iterations=-1).membership,
        theirs.community_infomap(trials=10).membership,
    ]
    return {
        "agreement": [adjusted_mutual_info_score(groups, labels) for labels in found],
        "count": [len(set(labels)) for labels in found],
    }


def planted(key, num_nodes, sizes, mixing):
    least, most = SIZES[sizes]
    options = RECIPE | {"mixing": mixing, "min_size": least, "max_size": most}
    return compare(key, *jaxnet.lfr_benchmark(key, num_nodes, **options))


def labelled_networks(run):
    club = jaxnet.as_network(networkx.karate_club_graph(), unweighted=True)
    yield "Karate club", club.graph, club.attributes["club"]
    for name in ("football.gml", "polblogs.gml"):
        if network := run.whole_network(name):
            giant = network.subgraph(jaxnet.largest_component(network).node_mask)
            yield f"`{name}`", giant.graph.without_self_loops(), giant.attributes["value"]


def compute(run):
    options = {"jit": False, "dims": {"agreement": "algorithm", "count": "algorithm"}}
    grid = {"num_nodes": [run.size(1000, quick=300)], "sizes": run.size([*SIZES], quick=["small"])}
    grid["mixing"] = run.size(MIXINGS, quick=[0.1, 0.6])
    replicates = run.size(10, quick=2)
    lfr = run.sweep("communities-lfr", planted, grid, replicates=replicates, **options)
    results = {"LFR": lfr.squeeze("num_nodes")}
    for name, graph, groups in labelled_networks(run):

        def known(key, graph, groups=groups):
            return compare(key, graph, groups)

        folder, data = f"communities-{name.strip('`')}", {name: graph}
        found = run.sweep(folder, known, data=data, replicates=replicates, **options)
        results[name] = found.squeeze("graph")
    results = {name: found.assign_coords(algorithm=METHODS) for name, found in results.items()}
    if example := run.whole_network("gens_example.txt"):

        def tiers(key, graph, tier):
            return {"count": jaxnet.erdos_communities(graph, tier=tier).max() + 1}

        data = {"example": example.graph}
        results["tiers"] = run.sweep("tiers", tiers, {"tier": [0, 1, 2]}, data=data, jit=False)
    return results


def plot(results, path):
    agreement = results["LFR"].agreement
    with panels(path, 1, 2) as axes:
        for axis, sizes in zip(axes, agreement["sizes"].values, strict=False):
            for number, method in enumerate(METHODS):
                values = agreement.sel(sizes=sizes, algorithm=method)
                errors = values.std("replicate", ddof=1) / np.sqrt(values["replicate"].size)
                style = dots(number) | line(number) | {"label": method}
                axis.errorbar(values.mixing, values.mean("replicate"), errors, **style)
            title = "Groups of {} to {} nodes".format(*SIZES[sizes])
            finish(axis, "mixing", "adjusted mutual information", title)


def claims(results):
    agreement = results["LFR"].agreement
    lead = agreement.sel(algorithm="Erdős") - agreement.sel(algorithm="Leiden")
    for sizes in lead["sizes"].values:
        leads = lead.sel(sizes=sizes, mixing=slice(0.6))
        worst = leads.isel(mixing=leads.mean("replicate").argmin("mixing"))
        text = f"Up to mixing 0.6, {sizes} groups: the least lead over Leiden is not negative"
        yield Claim(text, "–", f"{mean(worst)} at {worst.mixing.item()}", bool(worst.mean() >= 0))
    if "tiers" in results:
        counts = ", ".join(f"{count:.0f}" for count in results["tiers"]["count"].values.ravel())
        yield Claim(
            "Communities in the tiers of `gens_example.txt`",
            "16, 4, 1",
            counts,
            counts == "16, 4, 1",
        )


def tables(results):
    lfr = results["LFR"]
    rows = {
        f"LFR, {sizes} groups, mixing {mixing}": lfr.sel(sizes=sizes, mixing=mixing)
        for sizes in lfr["sizes"].values
        for mixing in lfr.mixing.values
        if mixing in (0.5, 0.6, 0.7, 0.8)
    } | {name: found for name, found in results.items() if name not in ("LFR", "tiers")}

    def cell(found):
        return f"{found.agreement.mean():.3f} ({found['count'].mean():.0f})"

    yield [
        {"Agreement (communities)": name} | {x: cell(found.sel(algorithm=x)) for x in METHODS}
        for name, found in rows.items()
    ]
