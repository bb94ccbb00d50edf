"""A paper's claims beside what was measured, with uncertainties."""

import math
from typing import NamedTuple

import numpy as np

AGREEMENT = 0.1
"""A number that a paper gives as approximate holds if ours is within this share of it."""

MOST_GROUPS = 20


class Claim(NamedTuple):
    text: str
    paper: object
    ours: object
    holds: bool | None
    """None for a measurement on which the paper makes no claim."""


class Estimate(NamedTuple):
    """A value and its standard error. It prints with the digits that the error leaves."""

    value: float
    error: float

    def __str__(self):
        if not self.error > 0:
            return f"{self.value:.4g}"
        scale = max(self.error, 1e-4 * abs(self.value))
        digits = max(0, -math.floor(math.log10(scale / 2)))
        error = max(self.error, 10.0**-digits)
        return f"{self.value:.{digits}f} ± {error:.{digits}f}"

    def near(self, expected):
        return abs(self.value - expected) <= AGREEMENT * abs(expected)


def mean(values):
    """Over independent replicates."""
    values = np.asarray(values, float)
    return Estimate(values.mean(), values.std(ddof=1) / math.sqrt(values.size))


def ratio(above, below):
    """Of the means of two independent sets of replicates."""
    above, below = mean(above), mean(below)
    value = above.value / below.value
    return Estimate(value, value * math.hypot(above.error / above.value, below.error / below.value))


def jackknife(statistic, results):
    """A statistic of all replicates, with its error from leaving out one group at a time."""
    groups = np.arange(results.sizes["replicate"]) % MOST_GROUPS
    rest = [float(statistic(results.isel(replicate=groups != group))) for group in set(groups)]
    return Estimate(float(statistic(results)), np.std(rest) * math.sqrt(len(rest) - 1))


def about(text, expected, ours):
    """The claim that `ours` is approximately the paper's number."""
    return Claim(text, f"{expected:.4g}", ours, ours.near(expected))


def table(claims):
    rows = []
    for text, paper, ours, holds in claims:
        verdict = "–" if holds is None else "Yes" if holds else "**No**"
        rows.append([text, paper, ours, verdict])
    return markdown(["Claim", "Paper", "Ours", "Holds"], rows)


def markdown(header, rows):
    first, *rest = (f"| {' | '.join(map(str, row))} |" for row in (header, *rows))
    return "\n".join([first, "|" + "---|" * len(header), *rest])
