"""Finding a study by its name, or in a user's file."""

import importlib.util
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jaxnet.studies import STUDIES, Study


def load_study(name: str) -> tuple[Study, Path | None]:
    if name in STUDIES:
        return STUDIES[name], None
    file, _, function = name.rpartition(":")
    source = Path(file).resolve()
    specification = importlib.util.spec_from_file_location("_jaxnet_study", source)
    if specification is None or specification.loader is None:
        raise ValueError(f"no study {name!r}; choose {', '.join(STUDIES)} or file.py:function")
    if not source.is_file():
        raise ValueError(f"there is no file {file}")
    module = sys.modules[specification.name] = importlib.util.module_from_spec(specification)
    sys.path.insert(0, str(source.parent))
    with errors_of_user_code(source):
        specification.loader.exec_module(module)
    if not callable(trial := getattr(module, function, None)):
        raise ValueError(f"{file} has no function {function!r}")
    return Study(trial), source


@contextmanager
def errors_of_user_code(source: Path | None) -> Iterator[None]:
    """Report an error in the user's file as one line, with its place and the grid point."""
    try:
        yield
    except Exception as error:
        frames = [
            f for f in traceback.extract_tb(error.__traceback__) if Path(f.filename) == source
        ]
        if not frames and not isinstance(error, SyntaxError):
            raise
        place = f"{source}, line {frames[-1].lineno}: " if frames else ""
        notes = [note for note in getattr(error, "__notes__", []) if "\n" not in note]
        summary = "".join(str(error).splitlines()[:1])
        raise ValueError(
            " ".join(
                [f"{place}{type(error).__name__}: {summary}", *(f"[{note}]" for note in notes)]
            )
        ) from error
