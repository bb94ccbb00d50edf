"""`jaxnet links`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click
import jax
import numpy as np
from jax import Array

import jaxnet
from jaxnet.cli.measures import notify_of_ignored_weights
from jaxnet.cli.output import check_destination, notify, plot_option, show_table
from jaxnet.cli.progress import Progress, with_progress
from jaxnet.cli.reading import network_command, undirected_in_float32
from jaxnet.core.arguments import MAX_INDEX
from jaxnet.io.network import Network
from jaxnet.links.model import LEAST_EDGES
from jaxnet.plots.predictors import plot_predictors
from jaxnet.queries.declaration import PAIR_MEASURES
from jaxnet.queries.parts import cut

MODEL = "model"
DEFAULTS = ("common-neighbors", "jaccard", "adamic-adar", "resource-allocation", "katz", "pagerank")
MOST_PAIRS = 1000
"""Of each kind, per split. The error of an AUC is then at most 0.013."""
METRICS: dict[str, Callable[..., Array]] = {
    "auc": jaxnet.auc,
    "hits_at_20": partial(jaxnet.hits_at, k=20),
    "mrr": jaxnet.mean_reciprocal_rank,
}


@with_progress
@network_command
@click.option(
    "--top", type=click.IntRange(min=1), default=20, show_default=True, metavar="K", help="Links."
)
@click.option("--node", "nodes", multiple=True, metavar="LABEL", help="K links of this node.")
@click.option(
    "--evaluate", is_flag=True, help="Compare the measures and the model on hidden edges."
)
@click.option(
    "--measure",
    "measures",
    type=click.Choice(list(PAIR_MEASURES)),
    multiple=True,
    help=f"For --evaluate.  [default: {', '.join(DEFAULTS)}]",
)
@click.option(
    "--splits", type=click.IntRange(min=2), default=5, show_default=True, help="For --evaluate."
)
@click.option("--seed", type=click.IntRange(0, MAX_INDEX), default=0, help="[default: 0]")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="A .csv file.")
@plot_option("links.png", "the comparison of --evaluate")
def links(
    network: Network,
    progress: Progress,
    top: int,
    nodes: tuple[str, ...],
    evaluate: bool,
    measures: tuple[str, ...],
    splits: int,
    seed: int,
    out: Path | None,
    plot: Path | None,
) -> None:
    """List the likeliest missing links of FILE, by a model that is fitted to it."""
    check_destination("--out", out, [".csv"])
    if (measures or plot) and not evaluate:
        raise ValueError(f"--{'measure' if measures else 'plot'} belongs to --evaluate")
    if nodes and evaluate:
        raise ValueError("--node lists links, so it does not go with --evaluate")
    rows = network.index(list(dict.fromkeys(nodes))).tolist()
    with undirected_in_float32(network, "links are predicted on") as graph:
        if evaluate:
            names = list(dict.fromkeys(measures or DEFAULTS))
            notify_of_ignored_weights(
                network, [x for x in names if PAIR_MEASURES[x].ignores_weights]
            )
            _report(_compare(graph, [*names, MODEL], splits, seed, progress), out, plot, progress)
        else:
            first, second, scores = _likeliest(graph, rows, top, seed, progress)
            ends = [[network.labels[node] for node in end] for end in (first, second)]
            shown = scores.tolist() if out else map("{:.2f}".format, scores)
            columns = {"node": ends[0], "other": ends[1], "score": None}
            show_table(out, columns, zip(*ends, shown, strict=True))


def _likeliest(
    graph: jaxnet.Graph, rows: list[int], top: int, seed: int, progress: Progress
) -> list[np.ndarray]:
    """The best of each of the `rows`, or with none the best of all: two ends and a score."""
    progress.begin("fitting the model")
    model, size = jaxnet.fit_link_model(jax.random.key(seed), graph), graph.num_nodes
    progress.begin("scoring pairs")
    best = [np.zeros(0, int), np.zeros(0, int), np.zeros(0)]
    for part in cut(rows or range(size), size):
        found = model.suggest(graph, min(top, size), rows=part.padded)
        others, scores = (np.asarray(x)[: len(part.items)] for x in found)
        at = np.nonzero(others >= 0)
        new = part.padded[at[0]], others[at], scores[at]
        best = [np.append(*both) for both in zip(best, new, strict=True)]
        if not rows:
            low, high = np.sort(best[:2], axis=0)
            once = np.unique(low * size + high, return_index=True)[1]
            kept = once[np.argsort(-best[2][once], kind="stable")[:top]]
            best = [low[kept], high[kept], best[2][kept]]
        progress.reach(part.share)
    return best


def _compare(
    graph: jaxnet.Graph, names: list[str], splits: int, seed: int, progress: Progress
) -> Any:
    """A row of metrics for each split and predictor."""
    import pandas

    rows = []
    for number in range(splits):
        split_key, fit_key = jax.random.split(jax.random.fold_in(jax.random.key(seed), number))
        rest, *lists = jaxnet.split_edges(split_key, graph)
        first, second = np.asarray(lists)[..., :MOST_PAIRS].swapaxes(0, 1)
        if not number:
            if (left := int(rest.without_self_loops().edge_mask.sum())) < LEAST_EDGES:
                raise ValueError(f"a split leaves {left} edges, but the model needs {LEAST_EDGES}")
            notify(f"each split hides 10% of the edges, and ranks {first.shape[1]:,} of them")
            progress.begin("evaluating")
        for name in names:
            if name == MODEL:
                both = jaxnet.fit_link_model(fit_key, rest)(rest, (first, second))
            else:
                both = jaxnet.link_scores(PAIR_MEASURES[name].function, rest, (first, second))
            rows.append([name, *(float(metric(*both)) for metric in METRICS.values())])
        progress.reach((number + 1) / splits)
    return pandas.DataFrame(rows, columns=["predictor", *METRICS])


def _report(results: Any, out: Path | None, plot: Path | None, progress: Progress) -> None:
    """Means over the splits and their standard errors, the best predictor first."""
    table = results.groupby("predictor").agg(["mean", "sem"])
    table = table.sort_values(("auc", "mean"), ascending=False)
    header = [metric + "_error" * (statistic == "sem") for metric, statistic in table.columns]
    show: Any = float if out else "{:.3f}".format
    rows = ([name, *map(show, values)] for name, values in table.iterrows())
    show_table(out, {"predictor": list(table.index), **dict.fromkeys(header)}, rows)
    if plot is not None:
        progress.begin("drawing")
        plot_predictors(table, plot)
        notify(f"drew {plot}")
