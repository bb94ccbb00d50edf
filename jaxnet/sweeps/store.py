"""A sweep's folder. Files are only ever added, each whole, so runs need no locks.

docs/sweep-format.md describes it.
"""

import hashlib
import json
import uuid
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from jaxnet.io.writers.atomic import PARTIAL_PREFIX, replacing
from jaxnet.sweeps.results import Batch

FORMAT_VERSION = 1
RESULTS = "results.nc"
VALUE_PREFIX = "value."

Request = dict[str, Any]


class Store:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()
        self._requests, self._batches = self.folder / "requests", self.folder / "batches"

    def requests(self) -> list[Request]:
        """What earlier runs were asked to compute. A folder that is not a sweep's is refused."""
        if not self.folder.exists():
            return []
        if not self.folder.is_dir():
            raise ValueError(f"{self.folder} is a file, but a sweep needs a folder")
        # Contents are listed first: another run makes its request before anything else.
        contents = [*self.folder.glob("[!.]*"), *self._requests.glob("[!.]*")]
        requests = [self._read_request(path) for path in sorted(self._requests.glob("[!.]*.json"))]
        strangers = [path.name for path in contents if path != self._requests]
        if strangers and not requests:
            raise ValueError(
                f"{self.folder} holds other files, such as {min(strangers)!r}, and no sweep; "
                "choose a new or empty folder"
            )
        return requests

    def add_request(self, request: Request) -> Path:
        text = json.dumps({"format_version": FORMAT_VERSION, **request}, indent=1)
        path = self._requests / _request_name(text)
        if not path.exists():
            self._make(self._requests)
            with replacing(path, durable=True) as partial:
                partial.write_text(text, encoding="ascii", newline="\n")
        return path

    def add_batch(self, batch: Batch) -> None:
        values: dict[str, Any] = {VALUE_PREFIX + name: v for name, v in batch.values.items()}
        self._make(self._batches)
        with replacing(self._batches / f"{uuid.uuid4().hex}.npz") as partial:
            np.savez(partial, points=batch.points, replicates=batch.replicates, **values)

    def batches(self, names: list[str], seen: set[Path] | None = None) -> Iterator[Batch]:
        """Every intact batch that is not in `seen`. Damaged ones count as never computed."""
        seen = set() if seen is None else seen
        for path in sorted(set(self._batches.glob("*.npz")) - seen):
            seen.add(path)
            if not path.name.startswith(PARTIAL_PREFIX) and (batch := _read_batch(path, names)):
                yield batch

    def _read_request(self, path: Path) -> Request:
        text = path.read_text(encoding="ascii", errors="replace")
        if path.name != _request_name(text):
            raise ValueError(
                f"{path} is damaged or is not a sweep's, so what the folder holds is unknown; "
                "restore the file or choose another folder"
            )
        request: Request = json.loads(text)
        if request["format_version"] > FORMAT_VERSION:
            raise ValueError(f"{self.folder} was written by a newer jaxnet; upgrade to open it")
        return request

    def _make(self, folder: Path) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OSError(f"cannot write to {self.folder}: {error.strerror}") from error


def _request_name(text: str) -> str:
    return f"{hashlib.sha256(text.encode()).hexdigest()[:32]}.json"


def _read_batch(path: Path, names: list[str]) -> Batch | None:
    with path.open("rb") as file:
        try:
            # NumPy alone would not verify the checksum of an array whose header says it is short.
            if zipfile.ZipFile(file).testzip() is not None:
                return None
            file.seek(0)
            stored = np.load(file)
            values = {name: stored[VALUE_PREFIX + name] for name in names}
            return Batch(stored["points"], stored["replicates"], values)
        except MemoryError:
            raise
        except Exception:  # Damage to a zip file's directory can surface as nearly any error.
            return None
