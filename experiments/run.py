"""What a script's `compute` works with: sizes, stored sweeps and data files."""

import json
import sys
import time
import warnings
from dataclasses import dataclass, field
from pathlib import Path

import xarray

import jaxnet

SOURCES = {
    "polblogs.gml": "https://websites.umich.edu/~mejn/netdata/",
    "power.gml": "https://websites.umich.edu/~mejn/netdata/",
    "email-Eu-core.txt": "https://snap.stanford.edu/data/email-Eu-core.html",
    "ca-GrQc.txt": "https://snap.stanford.edu/data/ca-GrQc.html",
    "football.gml": "https://websites.umich.edu/~mejn/netdata/",
    "gens_example.txt": "https://github.com/gmorriso/GENs-code, where it is example.txt",
}
SEAL = "https://github.com/muhanzhang/SEAL, in MATLAB/data"


@dataclass
class Run:
    """One script's access to the folder of results. Scripts share a sweep by its name."""

    out: Path
    quick: bool = False
    data: Path | None = None
    redraw: bool = False
    used: set[str] = field(default_factory=set)
    networks: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)

    def size(self, full, *, quick):
        return quick if self.quick else full

    def sweep(self, name, trial, grid=None, **options):
        """`jaxnet.sweep`, stored so that it resumes. With `redraw` it is only read."""
        self.used.add(name)
        folder = self.out / "sweeps" / name
        if self.redraw:
            if not (folder / "results.nc").exists():
                sys.exit(f"{folder} holds no finished sweep; run once without --redraw")
            return xarray.load_dataset(folder / "results.nc")
        before, wall, processor = len(list(folder.glob("batches/*"))), *_clocks()
        try:
            return jaxnet.sweep(trial, grid, out=folder, **options)
        finally:
            if len(list(folder.glob("batches/*"))) > before:
                now = _clocks()
                self._add_seconds(name, now[0] - wall, now[1] - processor)

    def whole_network(self, name):
        """A published `Network`, undirected and unweighted, or None."""
        self.networks.append(name)
        if self.data is None or not (found := sorted(self.data.rglob(name))):
            self.missing.append(f"{name} from {SEAL if name.endswith('.mat') else SOURCES[name]}")
            return None
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # Of merged edges.
            return jaxnet.read_graph(found[0], directed=False, unweighted=True)

    def network(self, name):
        """The graph of its largest component, without loops."""
        if (network := self.whole_network(name)) is None:
            return None
        graph = network.graph
        giant = jaxnet.largest_component(graph.without_self_loops())
        nodes = giant.node_mask.nonzero()[0].tolist()
        return jaxnet.as_graph(giant.to_scipy()[nodes][:, nodes])

    def seconds(self):
        """The elapsed and the processor time that the script's sweeps took, over all sittings."""
        times = [self._read_seconds(name) for name in self.used]
        return [sum(pair[clock] for pair in times) for clock in (0, 1)]

    def _read_seconds(self, name):
        path = self.out / "seconds" / f"{name}.json"
        return json.loads(path.read_text()) if path.exists() else [0, 0]

    def _add_seconds(self, name, wall, processor):
        before = self._read_seconds(name)
        (self.out / "seconds").mkdir(exist_ok=True)
        total = [before[0] + wall, before[1] + processor]
        (self.out / "seconds" / f"{name}.json").write_text(json.dumps(total))


def _clocks():
    return time.perf_counter(), time.process_time()
