"""Where a command's output goes: notices, tables and pictures."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from jaxnet.io.writers.tables import Row, aligned_lines, write_csv
from jaxnet.io.writers.text import for_terminal

PICTURES = (".png", ".pdf", ".svg")


def notify(message: str) -> None:
    click.echo(f"jaxnet: {for_terminal(message)}", err=True)


def check_destination(option: str, path: Path | None, suffixes: Sequence[str]) -> None:
    """Refuse before the work is done, and not after."""
    if path is not None and path.suffix.lower() not in suffixes:
        raise ValueError(f"{option} must end in {', '.join(suffixes)}, but is {path.name!r}")
    if path is not None and not path.resolve().parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {path.parent}")


def plot_option(default: str, content: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    def checked(_context: Any, _option: Any, path: Path | None) -> Path | None:
        check_destination("--plot", path, PICTURES)
        return path

    return click.option(
        "--plot",
        type=click.Path(dir_okay=False, path_type=Path),
        is_flag=False,
        flag_value=default,
        callback=checked,
        metavar="[FILE]",
        help=f"Draw {content}, by default in {default}.",
    )


def show_table(
    out: Path | None, columns: Mapping[str, Iterable[str] | None], rows: Iterable[Row]
) -> None:
    """As a CSV file, or else aligned on standard output. `columns` is as for `aligned_lines`."""
    if out is not None:
        write_csv(out, list(columns), rows)
        return
    for line in aligned_lines(columns, rows):
        print(line)
