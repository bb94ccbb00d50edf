"""A declared measure as a command runs it: its options, its notices and its progress."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import click
import numpy as np
from jaxtyping import Float

import jaxnet
from jaxnet.cli.forecast import forecast
from jaxnet.cli.output import notify
from jaxnet.cli.progress import Progress
from jaxnet.io.network import Network
from jaxnet.proximity.erdos import TOL as QUICK_TOL
from jaxnet.queries.declaration import Measure
from jaxnet.queries.parts import cut_rows

PRECISE_TOL = 1e-7
PRECISE_STEPS = 5000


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

    def call(self, **selection: Any) -> Float[np.ndarray, "..."]:
        compute = partial(self.measure.function, self.network.graph, **selection)
        if self.may_loosen:
            try:
                return np.asarray(compute(**self.options, max_steps=PRECISE_STEPS))
            except jaxnet.ConvergenceError:
                self.options["tol"], self.may_loosen = QUICK_TOL, False
                notify(f"seven digits are out of reach, so {self.name} is accurate to 0.5%")
        return np.asarray(compute(**self.options))

    def whole(self, progress: Progress, title: str, **selection: Any) -> Float[np.ndarray, "..."]:
        progress.begin(title)
        if self.measure.cost is not None:
            function = partial(self.measure.function, **self.options, **selection)
            progress.begin(title, forecast(function, self.network, self.measure.cost))
        return self.call(**selection)

    def by_rows(
        self, progress: Progress, title: str, nodes: Sequence[int], **selection: Any
    ) -> Iterator[tuple[Sequence[int], Float[np.ndarray, "rows ..."]]]:
        progress.begin(title)
        for part in cut_rows(self.measure, nodes, self.network.graph.num_nodes):
            yield part.items, self.call(rows=part.padded, **selection)[: len(part.items)]
            progress.reach(part.share)


@cache
def _digits_within(tol: float) -> int:
    return max(1, math.floor(-math.log10(max(tol, PRECISE_TOL))))


def parameter_options(measures: Mapping[str, Measure]) -> list[click.Option]:
    meanings = {name: text for each in measures.values() for name, text in each.parameters.items()}
    return [
        click.Option(
            [f"--{name}"],
            type=float,
            help=f"For {' and '.join(_owners(measures, name))}: {meaning}.",
        )
        for name, meaning in meanings.items()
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
    strict = [name for name in names if measures[name].needs_undirected]
    if network.graph.directed and strict:
        notify(
            f"{_subject(strict, 'need')} an undirected graph: "
            "each pair keeps the larger of its two weights"
        )
        networks |= dict.fromkeys(strict, replace(network, graph=network.graph.to_undirected()))
    notify_of_ignored_weights(network, [name for name in names if measures[name].ignores_weights])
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
