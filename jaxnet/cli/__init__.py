"""The `jaxnet` command. Results go to standard output or a file, and all else to standard error."""

import os
import sys
from pathlib import Path

import click
import jax

from jaxnet.cli.commands import centrality, info, proximity, search, sweep
from jaxnet.cli.output import notify
from jaxnet.core.checks import ConvergenceError
from jaxnet.version import __version__

CACHE_WORTHY_SECONDS = 0.1


@click.group(
    commands=[centrality.centrality, info.info, proximity.proximity, search.search, sweep.sweep],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="jaxnet")
def group() -> None:
    """Proximity in networks: Katz similarity, Erdős numbers, resistance and first passage."""
    _keep_compiled_programs()
    if jax.config.jax_logging_level in (None, "NOTSET"):
        # JAX 0.9 logs pages of false alarms about CPU features whenever it reads its cache.
        jax.config.update("jax_logging_level", "CRITICAL")


def main() -> None:
    """Run a command. A user's mistake ends it with one line."""
    try:
        group.main(prog_name="jaxnet", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        notify("interrupted")
        sys.exit(130)
    except click.ClickException as error:
        notify(f"error: {' '.join(error.format_message().split())}")
        sys.exit(error.exit_code)
    except (ValueError, OSError, MemoryError, ConvergenceError) as error:
        notify(
            f"error: {error.filename}: {error.strerror}"
            if isinstance(error, OSError) and error.filename
            else f"error: {error}"
        )
        sys.exit(1)


def _keep_compiled_programs() -> None:
    """Use JAX's compilation cache, in the user's own cache folder unless they have set one."""
    if jax.config.jax_compilation_cache_dir is not None:
        return
    folder = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "jaxnet"
    try:
        # The cache holds executable code, so nobody else may write to it.
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        return
    if os.access(folder, os.W_OK):
        jax.config.update("jax_compilation_cache_dir", str(folder))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", CACHE_WORTHY_SECONDS)
