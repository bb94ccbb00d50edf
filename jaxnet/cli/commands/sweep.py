"""`jaxnet sweep`."""

import sys
from pathlib import Path
from typing import Any

import click
import jax

import jaxnet
from jaxnet.cli.devices import join_cluster
from jaxnet.cli.grid import FORMS, complete_grid, parse_grid
from jaxnet.cli.output import notify
from jaxnet.cli.study import errors_of_user_code, load_study
from jaxnet.io.writers.tables import write_csv
from jaxnet.plots.sweep import plot_sweep
from jaxnet.studies import Study
from jaxnet.sweeps.grid import FAILED
from jaxnet.sweeps.summary import result_names, summary_table

POSITIVE = click.IntRange(min=1)


@click.command()
@click.argument("name", metavar="STUDY")
@click.option("--replicates", type=POSITIVE, default=100, show_default=True, help="Runs per point.")
@click.option("--out", type=click.Path(path_type=Path), required=True, help="The sweep's folder.")
@click.option("--seed", default=0, show_default=True)
@click.option("--grid", "ranges", multiple=True, metavar="NAME=VALUES", help=f"{FORMS}.")
@click.option("--static", multiple=True, metavar="NAME", help="Pass it as a plain number.")
@click.option(
    "--shared", multiple=True, metavar="NAME", help="The same networks for all its values."
)
@click.option("--batch-size", type=POSITIVE, help="Replicates per batch.  [default: automatic]")
@click.option("--jit/--no-jit", default=True, help="Compile the trial, or call it as plain Python.")
@click.option("--distributed", is_flag=True, help="Share the work between Slurm or MPI processes.")
def sweep(
    name: str,
    out: Path,
    ranges: tuple[str, ...],
    static: tuple[str, ...],
    distributed: bool,
    **options: Any,
) -> None:
    """Run a study over a grid, and write results.nc, summary.csv and figure.png.

    STUDY is katz, erdos, or file.py:function for a trial of your own. The same command resumes an
    interrupted sweep.
    """
    if distributed:
        join_cluster()
    out = out.expanduser()
    study, source = load_study(name)
    grid = complete_grid(study, parse_grid(ranges))
    study.check(grid)
    try:
        with errors_of_user_code(source):
            results = jaxnet.sweep(
                study.trial,
                grid,
                static=(*static, *study.static),
                out=out,
                progress=True,
                **options,
            )
    except KeyboardInterrupt:
        notify(f"interrupted; finished batches are kept in {out}, and the same command resumes")
        sys.exit(130)
    if jax.process_index() == 0:
        _report(results, study, out)


def _report(results: Any, study: Study, out: Path) -> None:
    names = result_names(results)
    if left_out := set(results) - {FAILED, *names}:
        notify(f"too large to summarise: {', '.join(sorted(left_out))}")
    write_csv(out / "summary.csv", *summary_table(results))
    if names:
        words: Any = {"title": study.title, "quantity": study.quantity, "captions": study.captions}
        plot_sweep(results, out / "figure.png", **words)
    notify(f"wrote results.nc, summary.csv{' and figure.png' if names else ''} in {out}")
