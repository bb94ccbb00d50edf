"""AUC of predicted links on the eight networks of Zhang and Chen, beside their figures."""

import jax
import jax.numpy as jnp
import networkx
import numpy as np

import jaxnet
from experiments.claims import Claim, mean
from experiments.figures import dots, finish, panels

HEURISTICS = ["Common neighbours", "Resource allocation", "Katz", "PageRank"]
MEASURES = {
    "Common neighbours": (jaxnet.common_neighbors, {}),
    "Resource allocation": (jaxnet.resource_allocation, {}),
    "Katz": (jaxnet.katz_similarity, {"alpha": 0.001}),
    "PageRank": (jaxnet.personalized_pagerank, {"damping": 0.85}),
    "Resistance": (jaxnet.resistance_distance, {}),
    "Erdős": (jaxnet.erdos_numbers, {}),
}
MODEL, CUT_OFF = "Model", "Smaller component"
# Table 1 of the paper: the four heuristics, and then SEAL.
PAPER = {
    "USAir": [93.80, 95.77, 92.88, 94.67, 96.62],
    "NS": [94.42, 94.45, 94.85, 94.89, 98.85],
    "PB": [92.04, 92.46, 92.92, 93.54, 94.72],
    "Yeast": [89.37, 89.45, 92.24, 92.76, 97.91],
    "Celegans": [85.13, 87.49, 86.34, 90.32, 90.30],
    "Power": [58.80, 58.79, 65.39, 66.00, 87.61],
    "Router": [56.43, 56.43, 38.62, 38.76, 96.38],
    "Ecoli": [93.71, 95.95, 93.50, 95.57, 97.64],
}


def trial(key, graph):
    split_key, fit_key = jax.random.split(key)
    rest, *lists = jaxnet.split_edges(split_key, graph)
    pairs = tuple(map(jnp.stack, zip(*lists, strict=True)))
    scores = [jaxnet.link_scores(f, rest, pairs, **options) for f, options in MEASURES.values()]
    scores.append(jaxnet.fit_link_model(fit_key, rest)(rest, pairs))
    components = jaxnet.connected_components(rest)
    sizes = jnp.bincount(components, length=graph.num_nodes)[components]
    scores.append(-1.0 * jnp.minimum(sizes[pairs[0]], sizes[pairs[1]]))
    is_real, joined = pairs[0] < graph.num_nodes, components[pairs[0]] == components[pairs[1]]

    def area(kept):
        last = jnp.argsort(~kept)[None]
        kept_first = jnp.take_along_axis(jnp.where(kept, jnp.stack(scores), jnp.nan), last, -1)
        return 100 * jaxnet.auc(kept_first[:, 0], kept_first[:, 1])

    return {
        "auc": area(is_real),
        "joined": area(is_real & joined),
        "cut": 100 * (~joined[0]).mean(where=is_real[0]),
    }


def compute(run):
    networks = {name: run.whole_network(f"{name}.mat") for name in PAPER}
    graphs = {name: network.graph for name, network in networks.items() if network}
    if not graphs:
        graphs = {"stand-in": jaxnet.as_graph(networkx.les_miserables_graph(), weight=None)}
    options = {"replicates": run.size(10, quick=2), "dims": {"auc": "score", "joined": "score"}}
    return {
        name: run.sweep(f"links-{name}", trial, data={name: graph}, **options)
        .squeeze("graph")
        .assign_coords(score=[*MEASURES, MODEL, CUT_OFF])
        for name, graph in graphs.items()
    }


def published(results):
    """For each network of the paper, our AUC in each split and the paper's figures."""
    for name in (name for name in results if name in PAPER):
        yield name, results[name].auc, dict(zip([*HEURISTICS, "SEAL"], PAPER[name], strict=True))


def plot(results, path):
    with panels(path, 1, 2) as (left, right):
        for number, score in enumerate(HEURISTICS):
            both = [(x[score], ours.sel(score=score).mean()) for _, ours, x in published(results)]
            left.plot(*np.reshape(both, (-1, 2)).T, label=score, **dots(number))
        left.axline((50, 50), slope=1, color="black", linewidth=0.8)
        finish(left, "AUC in the paper", "our AUC", "The heuristics")
        for place, (_, ours, paper) in enumerate(published(results)):
            lead = ours.sel(score=MODEL) - paper["SEAL"]
            right.plot(lead, [place] * lead.size, **dots(0), alpha=0.6)
        names = [name for name, *_ in published(results)]
        right.set_yticks(range(len(names)), names)
        right.axvline(0, color="black", linewidth=0.8)
        finish(right, "AUC above SEAL's, in each split", "", "The model")


def claims(results):
    rows = list(published(results))
    for score in HEURISTICS if rows else ():
        gaps = {
            name: (ours.sel(score=score).mean() - paper[score]).item()
            for name, ours, paper in rows
            if abs(ours.sel(score=score).mean() - paper[score]) > ours.sel(score=score).std(ddof=1)
        }
        others = "".join(f"; {name} {gap:+.1f}" for name, gap in gaps.items())
        ours = f"{len(rows) - len(gaps)} of {len(rows)}{others}"
        yield Claim(f"{score} is within one deviation of the splits", "all", ours, not gaps)
    for name, ours, paper in rows:
        ours = mean(ours.sel(score=MODEL))
        text = f"{name}: the model is at most a point below SEAL"
        yield Claim(text, f"{paper['SEAL']:.2f}", ours, ours.value >= paper["SEAL"] - 1)
    for left_out in ("", "Power") if rows else ():
        kept = [(ours.sel(score=MODEL), x["SEAL"]) for name, ours, x in rows if name != left_out]
        if kept:
            ours, theirs = mean(np.mean([x for x, _ in kept], 0)), np.mean([x for _, x in kept])
            text = f"On average it is above SEAL{f', without {left_out} too' * bool(left_out)}"
            yield Claim(text, f"{theirs:.2f}", ours, ours.value > theirs)


def tables(results):
    def cell(name, score):
        values = results[name].auc.sel(score=score)
        paper = dict(zip([*HEURISTICS, MODEL], PAPER.get(name, []), strict=False)).get(score)
        return f"{values.mean():.1f} ± {values.std(ddof=1):.1f}" + (
            f" ({paper:.1f})" if paper else ""
        )

    yield [
        {"AUC ± deviation (paper)": name} | {x: cell(name, x) for x in [*MEASURES, MODEL]}
        for name in results
    ]
    yield [
        {
            "Protocol": name,
            "Hidden edges whose ends fall apart, %": f"{found.cut.mean():.0f}",
            "AUC of a small component alone": f"{found.auc.sel(score=CUT_OFF).mean():.1f}",
            "Joined pairs: model": f"{found.joined.sel(score=MODEL).mean():.1f}",
            "Joined pairs: PageRank": f"{found.joined.sel(score='PageRank').mean():.1f}",
        }
        for name, found in results.items()
    ]
