"""The `jaxnet` command. Results go to standard output or a file, and all else to standard error."""

import io
import os
import sys
import warnings
from contextlib import suppress
from typing import Any

import click

from jaxnet.cli.cache import keep_compiled_programs
from jaxnet.cli.commands import centrality, communities, info, links, proximity, search, sweep
from jaxnet.cli.devices import show_only_warnings_of_jax
from jaxnet.cli.interrupts import ending_on_interrupt
from jaxnet.cli.output import explain, notify, show_warning
from jaxnet.core.checks import ConvergenceError
from jaxnet.core.hardware import check_process_limits, is_out_of_memory
from jaxnet.version import __version__


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        check_process_limits()
        with ending_on_interrupt(), warnings.catch_warnings():
            warnings.showwarning = show_warning
            return super().invoke(ctx)


@click.group(
    cls=_Group,
    commands=[
        centrality.centrality,
        communities.communities,
        info.info,
        links.links,
        proximity.proximity,
        search.search,
        sweep.sweep,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="jaxnet")
def group() -> None:
    """Proximity in networks: Katz similarity, Erdős numbers, resistance and first passage."""
    keep_compiled_programs()
    show_only_warnings_of_jax()


def main() -> None:
    """Run a command as the whole process."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if status := run():
        with suppress(OSError):
            sys.stdout.flush()
        # Threads may still be inside XLA, which would hang or abort an orderly exit.
        os._exit(status)


def run() -> int:
    """The exit status of a command. A mistake, or a limit of the machine, ends it with one line."""
    try:
        group.main(prog_name="jaxnet", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.Abort:
        notify("interrupted")
        return 130
    except click.ClickException as error:
        notify(f"error: {' '.join(error.format_message().split())}")
        return error.exit_code
    except Exception as error:
        if isinstance(error, ValueError | OSError | ConvergenceError) or is_out_of_memory(error):
            notify(f"error: {explain(error)}")
            return 1
        raise
    return 0
