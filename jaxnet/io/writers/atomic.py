"""Files that appear whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PARTIAL_PREFIX = ".partial-"


@contextmanager
def replacing(path: Path, *, durable: bool = False) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` if the block ends without an error.

    It inherits the group and the permissions of a file that it replaces, or else stays private.
    With `durable` its contents also survive a power cut.
    """
    target = path.resolve()
    partial = target.with_name(f"{PARTIAL_PREFIX}{uuid.uuid4().hex}{path.suffix}")
    try:
        if target.exists():
            # A private file stays private, while it is written too.
            partial.touch(mode=0o600)
        yield partial
        if durable:
            with partial.open("rb+") as file:
                os.fsync(file)
        # There may be no file to inherit from, or no permissions on this file system.
        with suppress(OSError):
            if (group := target.stat().st_gid) != partial.stat().st_gid:
                shutil.chown(partial, group=group)
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise OSError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        if partial.exists():
            partial.unlink()
