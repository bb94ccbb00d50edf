"""The `--grid` option."""

import inspect
import math
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np

from jaxnet.studies import Study
from jaxnet.sweeps.grid import Value

MOST_VALUES = 10**6
FORMS = "a,b,c or start:stop:step or log:start:stop:count"


def parse_grid(options: tuple[str, ...]) -> dict[str, list[Value]]:
    """`name=` and one of the `FORMS`, once per parameter."""
    grid: dict[str, list[Value]] = {}
    for option in options:
        name, _, text = (part.strip() for part in option.partition("="))
        if not name or not text:
            raise ValueError(f"--grid needs name= and then {FORMS}, not {option!r}")
        if name in grid:
            raise ValueError(f"--grid gives {name!r} twice")
        if text.startswith("log:"):
            grid[name] = _logarithmic(text)
        else:
            grid[name] = _range(text) if ":" in text else list(map(_value, text.split(",")))
    return grid


def _logarithmic(text: str) -> list[Value]:
    """Twelve digits give the powers of ten as one would type them, on every machine."""
    try:
        _, first, last, number = text.split(":")
        start, stop, count = float(first), float(last), int(number)
        if not (0 < start < math.inf and 0 < stop < math.inf and 2 <= count <= MOST_VALUES):
            raise ValueError
    except ValueError:
        raise ValueError(
            f"the range {text!r} must be log:start:stop:count, with positive ends and from 2 to "
            f"{MOST_VALUES:,} values, as in log:1e-4:1:20"
        ) from None
    values = [float(f"{value:.12g}") for value in np.geomspace(start, stop, count)]
    # Sizes such as log:16:1024:7 have to be integers.
    is_whole = all(isinstance(_value(end), int) for end in (first, last))
    return [int(x) for x in values] if is_whole and all(x % 1 == 0 for x in values) else [*values]


def _range(text: str) -> list[Value]:
    """Decimal arithmetic gives exactly the numbers that one would type, `stop` included."""
    parts = text.split(":")
    try:
        start, stop, step = map(Decimal, parts)
        steps = (stop - start) / step
        if not (step.is_finite() and 0 <= steps < MOST_VALUES):
            raise InvalidOperation
    except (ArithmeticError, ValueError):
        raise ValueError(
            f"the range {text!r} must be start:stop:step, with a step that leads from start to "
            f"stop in at most {MOST_VALUES:,} values, or log:start:stop:count"
        ) from None
    kind = int if all(isinstance(_value(part), int) for part in parts) else float
    return [kind(start + index * step) for index in range(int(steps) + 1)]


def _value(text: str) -> Value:
    text = text.strip()
    if not text:
        raise ValueError("--grid has an empty value; is there a comma too many?")
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text


def complete_grid(study: Study, given: dict[str, Any]) -> dict[str, Any]:
    grid = {**study.grid, **given}
    for name, values in grid.items() if study.grid else ():
        if any(isinstance(value, str | bool) for value in values):
            raise ValueError(f"{name} needs numbers, not {values}")
        if name in study.grid:
            grid[name] = [float(value) for value in values]
    signature = inspect.signature(study.trial)
    parameters = list(signature.parameters)[1:]
    try:
        signature.bind(None, **grid)
    except TypeError as error:
        raise ValueError(
            f"--grid does not fit the trial, which takes {parameters}: {error}"
        ) from None
    return grid
