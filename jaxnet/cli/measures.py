"""The measures that the commands offer, and the options that set their parameters."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import click
import numpy as np
from jaxtyping import Float, Int

import jaxnet
from jaxnet.cli.forecast import Cost, dense_algebra, forecast, steps_over_pairs
from jaxnet.cli.output import notify
from jaxnet.cli.progress import Progress
from jaxnet.io.network import Network
from jaxnet.proximity.erdos import TOL as QUICK_TOL

PRECISE_TOL = 1e-7
PRECISE_STEPS = 5000
KATZ = ("fraction", "alpha")
ERDOS = ("tol", "power")
MEANINGS = {
    "fraction": "α as a share of 1/λ₁",
    "alpha": "α itself, which a graph without cycles needs",
    "damping": "the probability that the walk goes on",
    "decay": "the factor per step",
    "tol": "the relative error, which sets the digits shown",
    "power": "the exponent of the mean, by default 1",
}


@dataclass(frozen=True)
class Measure:
    function: Callable[..., Any]
    parameters: tuple[str, ...] = ()
    defaults: Mapping[str, float] = field(default_factory=dict)
    """Used if the user sets no parameter."""
    takes_directed: bool = True
    takes_rows: bool = False
    large_is_close: bool = True
    takes_weights: bool = True
    part: Callable[..., Any] | None = None
    """`part(graph, nodes)` is what some nodes add to a centrality. One listed twice counts once."""
    cost: Cost | None = None
    """How the time of the whole grows, if faster than the edges."""


@dataclass
class Computation:
    """A measure with its parameters, and the network in a form that it takes."""

    name: str
    measure: Measure
    network: Network
    options: dict[str, float]
    may_loosen: bool = False
    """Whether the tolerance is a precise one that the user did not ask for."""

    @property
    def digits(self) -> int:
        """The significant digits that hold, of the seven that a table has room for."""
        return _digits_within(self.options.get("tol", 0.0))

    def call(self, function: Callable[..., Any], **selection: Any) -> Float[np.ndarray, "..."]:
        compute = partial(function, self.network.graph, **selection)
        if self.may_loosen:
            try:
                return np.asarray(compute(**self.options, max_steps=PRECISE_STEPS))
            except jaxnet.ConvergenceError:
                self.options["tol"], self.may_loosen = QUICK_TOL, False
                notify(f"seven digits are out of reach, so {self.name} is accurate to 0.5%")
        return np.asarray(compute(**self.options))

    def whole(self, progress: Progress, title: str) -> Float[np.ndarray, "..."]:
        progress.begin(title)
        if self.measure.cost is not None:
            function = partial(self.measure.function, **self.options)
            progress.begin(title, forecast(function, self.network, self.measure.cost))
        return self.call(self.measure.function)


@cache
def _digits_within(tol: float) -> int:
    return max(1, math.floor(-math.log10(max(tol, PRECISE_TOL))))


def _erdos_scores_of(
    graph: jaxnet.Graph, nodes: Int[np.ndarray, " rows"], **options: Any
) -> Float[np.ndarray, " nodes"]:
    importance = np.asarray(jaxnet.importance(graph, rows=nodes, **options))
    scores = np.zeros(graph.num_nodes)
    scores[nodes] = (graph.to_scipy()[nodes] > 0).multiply(importance).sum(axis=1)
    return scores


_undirected = partial(Measure, takes_directed=False)

PAIR_MEASURES = {
    "erdos": _undirected(jaxnet.erdos_numbers, ERDOS, takes_rows=True, large_is_close=False),
    "importance": _undirected(jaxnet.importance, ERDOS, takes_rows=True),
    "self-consistent": _undirected(
        jaxnet.self_consistent_erdos_numbers, large_is_close=False, cost=steps_over_pairs
    ),
    "katz": Measure(
        jaxnet.katz_similarity, KATZ, {"fraction": 0.05}, takes_rows=True, cost=dense_algebra
    ),
    "resistance": _undirected(jaxnet.resistance_distance, large_is_close=False, cost=dense_algebra),
    "first-passage": Measure(
        jaxnet.mean_first_passage_time, large_is_close=False, cost=dense_algebra
    ),
    "laplacian-pinv": _undirected(jaxnet.laplacian_pinv, cost=dense_algebra),
    "hops": Measure(
        jaxnet.hop_distances, takes_rows=True, large_is_close=False, takes_weights=False
    ),
    "cosine": Measure(jaxnet.cosine_similarity, cost=dense_algebra),
    "pearson": Measure(jaxnet.pearson_similarity, cost=dense_algebra),
    "euclidean": Measure(jaxnet.euclidean_distance, large_is_close=False, cost=dense_algebra),
    "lhn": _undirected(jaxnet.lhn_similarity, ("fraction",), cost=dense_algebra),
    "simrank": Measure(jaxnet.simrank, ("decay",), cost=steps_over_pairs),
    "communicability": Measure(jaxnet.communicability, cost=dense_algebra),
    "pagerank": Measure(
        jaxnet.personalized_pagerank, ("damping",), takes_rows=True, cost=dense_algebra
    ),
}
CENTRALITIES = {
    "degree": Measure(jaxnet.degree_centrality, takes_weights=False),
    "erdos": _undirected(jaxnet.erdos_centrality, ERDOS, part=_erdos_scores_of),
    "importance": _undirected(jaxnet.importance_centrality, ERDOS, cost=steps_over_pairs),
    "pagerank": Measure(jaxnet.pagerank, ("damping",)),
    "katz": Measure(jaxnet.katz_centrality, KATZ),
    "eigenvector": Measure(jaxnet.eigenvector_centrality),
    "betweenness": Measure(
        jaxnet.betweenness_centrality, takes_weights=False, cost=steps_over_pairs
    ),
    "current-flow": _undirected(jaxnet.current_flow_betweenness, cost=steps_over_pairs),
    "random-walk": _undirected(jaxnet.random_walk_centrality, cost=dense_algebra),
    "non-backtracking": _undirected(jaxnet.non_backtracking_centrality, takes_weights=False),
}


def parameter_options(measures: Mapping[str, Measure]) -> list[click.Option]:
    return [
        click.Option([f"--{name}"], type=float, help=f"For {' and '.join(owners)}: {meaning}.")
        for name, meaning in MEANINGS.items()
        if (owners := _owners(measures, name))
    ]


def prepare(
    measures: Mapping[str, Measure],
    names: Sequence[str],
    network: Network,
    options: Mapping[str, float | None],
    *,
    quick: bool = False,
) -> list[Computation]:
    """The named measures. With `quick`, Erdős numbers get the quick tolerance unless one is set."""
    given = {option: value for option, value in options.items() if value is not None}
    for option in given:
        if not set(names) & set(owners := _owners(measures, option)):
            raise ValueError(
                f"--{option} belongs to --measure {' or '.join(owners)}, not {', '.join(names)}"
            )
    networks = dict.fromkeys(names, network)
    strict = [name for name in names if not measures[name].takes_directed]
    if network.graph.directed and strict:
        notify(
            f"{_subject(strict, 'need')} an undirected graph: "
            "each pair keeps the larger of its two weights"
        )
        networks |= dict.fromkeys(strict, replace(network, graph=network.graph.to_undirected()))
    notify_of_ignored_weights(network, [name for name in names if not measures[name].takes_weights])
    iterated = [name for name in names if "tol" in measures[name].parameters and "tol" not in given]
    if quick and iterated:
        notify(
            f"on a network this large, {_subject(iterated, 'stop')} at an accuracy of 0.5%; "
            "--tol 1e-7 gives seven digits"
        )

    def bind(name: str) -> Computation:
        measure = measures[name]
        own = {option: given[option] for option in measure.parameters if option in given}
        if name in iterated:
            own["tol"] = QUICK_TOL if quick else PRECISE_TOL
        may_loosen = name in iterated and not quick
        return Computation(name, measure, networks[name], dict(own or measure.defaults), may_loosen)

    return [bind(name) for name in names]


def notify_of_ignored_weights(network: Network, names: Sequence[str]) -> None:
    if network.weighted and names:
        notify(f"{_subject(names, 'ignore')} the weights: every edge counts alike")


def _subject(names: Sequence[str], verb: str) -> str:
    return f"{', '.join(names)} {verb}{'s' * (len(names) == 1)}"


def _owners(measures: Mapping[str, Measure], parameter: str) -> list[str]:
    return [name for name, measure in measures.items() if parameter in measure.parameters]
