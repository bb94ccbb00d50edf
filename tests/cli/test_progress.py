import itertools
import queue
from pathlib import Path
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest

import jaxnet
from jaxnet.cli import forecast, output, progress
from jaxnet.queries.declaration import CENTRALITIES, Measure, dense_algebra
from jaxnet.queries.parts import cut

pytestmark = pytest.mark.unoptimized


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def test_the_time_left_leaves_out_the_compilation(clock):
    state, lines = progress.Progress(), []
    state.begin("erdos")
    for clock.now, share in [(20, 0.1), (30, 0.2)]:
        lines.append(state.stage.describe(0, clock.now))
        state.reach(share)
    assert [*lines, state.stage.describe(0, 30), state.stage.describe(0, 3700)] == [
        "erdos: still running after 00:20",
        "erdos: 10% after 00:30",
        "erdos: 20% after 00:30, about 01:20 left",
        "erdos: 20% after 1:01:40, longer than expected",
    ]


def test_a_forecast_counts_down(clock):
    state = progress.Progress()
    state.begin("resistance", 100)
    assert state.stage.describe(0, 25) == "resistance: 25% after 00:25, about 01:15 left"


def test_a_forecast_scales_a_rehearsal_on_a_connected_part(monkeypatch, tmp_path):
    ticks = itertools.count()
    monkeypatch.setattr(forecast, "time", SimpleNamespace(perf_counter=lambda: next(ticks)))
    nx.write_edgelist(nx.cycle_graph(29), tmp_path / "ring.txt", data=False)
    network, sizes = jaxnet.read_graph(tmp_path / "ring.txt"), set()

    def cost(graph):
        sizes.add((graph.num_nodes, graph.capacity))
        return graph.num_nodes**2

    assert forecast.forecast(jaxnet.degrees, network, cost) == pytest.approx(1 + 2.9**2)
    assert sizes == {(29, 29), (10, 9)}
    assert forecast.forecast(jaxnet.degrees, network, lambda graph: 0.1) is None


def test_a_long_command_tells_a_log_how_long_is_left(jaxnet_command, monkeypatch):
    lines = queue.Queue()
    monkeypatch.setattr(progress, "notify", lines.put)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.01)
    monkeypatch.setattr(progress, "TICK_SECONDS", 0.01)
    monkeypatch.setattr("jaxnet.cli.measures.forecast", lambda *_: 7200)

    def slow(graph):
        while not (line := lines.get(timeout=60)).endswith(" left"):
            pass
        assert line.startswith("degree: 0% after ")
        return np.ones(graph.num_nodes)

    monkeypatch.setitem(CENTRALITIES, "degree", Measure("degree", slow, cost=dense_algebra))
    Path("edges.txt").write_text("a b\n")
    printed = jaxnet_command("centrality", "edges.txt", "--measure", "degree").out
    assert printed.split() == ["node", "degree", "a", "1", "b", "1"]


def test_a_terminals_status_line_gives_way_to_a_notice(capsys):
    line = output.StatusLine()
    line.show("10%")
    line.show("9")
    line.print_above("notice", err=True)
    assert capsys.readouterr().err == "\r10%\r\r9  \r\r \rnotice\n"


@pytest.mark.parametrize(("total", "most"), [(1, 0), (34, 1), (1000, 90), (5242, 400), (70, 10**6)])
def test_blocks_cover_everything_in_one_shape(total, most, monkeypatch):
    monkeypatch.setattr("jaxnet.queries.parts.PART_ENTRIES", most)
    blocks = list(cut(range(total), 1))
    assert [item for block in blocks for item in block.items] == list(range(total))
    assert all(set(block.padded) == set(block.items) for block in blocks)
    (size,) = {block.padded.size for block in blocks}
    assert size <= max(most, 16)
    assert blocks[-1].share == 1
