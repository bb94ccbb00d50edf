"""The measures that the commands offer, and the options that set their parameters."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import click

import jaxnet
from jaxnet.cli.output import notify

PRECISE_STEPS = 5000
KATZ = ("fraction", "alpha")
ERDOS = ("tol", "power")
MEANINGS = {
    "fraction": "α as a share of 1/λ₁",
    "alpha": "α itself, which a graph without cycles needs",
    "damping": "the probability that the walk goes on",
    "decay": "the factor per step",
    "tol": "the relative error, by default 1e-7",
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


def _to_seven_digits(function: Callable[..., Any]) -> Callable[..., Any]:
    """A table shows seven digits, so by default the iteration tries to earn them."""

    def precise(graph: jaxnet.Graph, **options: Any) -> Any:
        if "tol" not in options:
            try:
                return function(graph, tol=1e-7, max_steps=PRECISE_STEPS, **options)
            except jaxnet.ConvergenceError:
                notify("seven digits are out of reach, so the Erdős numbers are accurate to 0.5%")
        return function(graph, **options)

    return precise


_undirected = partial(Measure, takes_directed=False)

PAIR_MEASURES = {
    "erdos": _undirected(
        _to_seven_digits(jaxnet.erdos_numbers), ERDOS, takes_rows=True, large_is_close=False
    ),
    "importance": _undirected(_to_seven_digits(jaxnet.importance), ERDOS, takes_rows=True),
    "self-consistent": _undirected(jaxnet.self_consistent_erdos_numbers, large_is_close=False),
    "katz": Measure(jaxnet.katz_similarity, KATZ, {"fraction": 0.05}, takes_rows=True),
    "resistance": _undirected(jaxnet.resistance_distance, large_is_close=False),
    "first-passage": Measure(jaxnet.mean_first_passage_time, large_is_close=False),
    "laplacian-pinv": _undirected(jaxnet.laplacian_pinv),
    "hops": Measure(jaxnet.hop_distances, takes_rows=True, large_is_close=False),
    "cosine": Measure(jaxnet.cosine_similarity),
    "pearson": Measure(jaxnet.pearson_similarity),
    "euclidean": Measure(jaxnet.euclidean_distance, large_is_close=False),
    "lhn": _undirected(jaxnet.lhn_similarity, ("fraction",)),
    "simrank": Measure(jaxnet.simrank, ("decay",)),
    "communicability": Measure(jaxnet.communicability),
    "pagerank": Measure(jaxnet.personalized_pagerank, ("damping",), takes_rows=True),
}
CENTRALITIES = {
    "degree": Measure(jaxnet.degree_centrality),
    "erdos": _undirected(_to_seven_digits(jaxnet.erdos_centrality), ERDOS),
    "importance": _undirected(_to_seven_digits(jaxnet.importance_centrality), ERDOS),
    "pagerank": Measure(jaxnet.pagerank, ("damping",)),
    "katz": Measure(jaxnet.katz_centrality, KATZ),
    "eigenvector": Measure(jaxnet.eigenvector_centrality),
    "betweenness": Measure(jaxnet.betweenness_centrality),
    "current-flow": _undirected(jaxnet.current_flow_betweenness),
    "random-walk": _undirected(jaxnet.random_walk_centrality),
    "non-backtracking": _undirected(jaxnet.non_backtracking_centrality),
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
    graph: jaxnet.Graph,
    options: Mapping[str, float | None],
) -> dict[str, Callable[..., Any]]:
    """Each named measure, bound to its parameters and to the graph in a form that it takes."""
    given = {option: value for option, value in options.items() if value is not None}
    for option in given:
        if not set(names) & set(owners := _owners(measures, option)):
            raise ValueError(
                f"--{option} belongs to --measure {' or '.join(owners)}, not {', '.join(names)}"
            )
    graphs = dict.fromkeys(names, graph)
    if graph.directed and (strict := [name for name in names if not measures[name].takes_directed]):
        notify(
            f"{', '.join(strict)} need{'s' * (len(strict) == 1)} an undirected graph: "
            "each pair keeps the larger of its two weights"
        )
        graphs |= dict.fromkeys(strict, graph.to_undirected())

    def bind(name: str) -> Callable[..., Any]:
        measure = measures[name]
        own = {option: given[option] for option in measure.parameters if option in given}
        return partial(measure.function, graphs[name], **(own or measure.defaults))

    return {name: bind(name) for name in names}


def _owners(measures: Mapping[str, Measure], parameter: str) -> list[str]:
    return [name for name, measure in measures.items() if parameter in measure.parameters]
