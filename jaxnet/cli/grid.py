"""The `--grid` option."""

import inspect
from decimal import Decimal, InvalidOperation
from typing import Any

from jaxnet.studies import Study
from jaxnet.sweeps.grid import Value

MOST_VALUES = 10**6


def parse_grid(options: tuple[str, ...]) -> dict[str, list[Value]]:
    """`name=start:stop:step` or `name=a,b,c`, once per parameter."""
    grid: dict[str, list[Value]] = {}
    for option in options:
        name, _, text = (part.strip() for part in option.partition("="))
        if not name or not text:
            raise ValueError(f"--grid needs name=start:stop:step or name=a,b,c, not {option!r}")
        if name in grid:
            raise ValueError(f"--grid gives {name!r} twice")
        grid[name] = _range(text) if ":" in text else [_value(part) for part in text.split(",")]
    return grid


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
            f"stop in at most {MOST_VALUES:,} values"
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
