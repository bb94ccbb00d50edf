"""The tools that check jaxnet on a GPU, or for one."""

import os

import pytest

from benchmarks import gpu
from benchmarks.h100.cost import CompiledProgram

PROGRAM = """
%paste (a: f32[100], b: f32[10]) -> f32[100] {
  %a = f32[100]{0} parameter(0)
  %b = f32[10]{0} parameter(1)
  ROOT %pasted = f32[100]{0} dynamic-update-slice(%a, %b, %b)
}

%body (state: f32[100]) -> f32[100] {
  %state = f32[100]{0} parameter(0)
  ROOT %in_place = f32[100]{0} fusion(%state), kind=kLoop, calls=%paste
}

%test (x: f32[100]) -> pred[] {
  ROOT %flag = pred[] compare(%x, %x)
}

%dear (y: f32[100]) -> f64[5,100] {
  ROOT %wide = f64[5,100]{1,0} broadcast(%y)
}

%cheap (z: f32[100]) -> f32[100] {
  ROOT %z = f32[100]{0} parameter(0)
}

ENTRY %main (p: f32[100]) -> f32[100] {
  %p = f32[100]{0} parameter(0)
  %counted = f32[100]{0} while(%p), condition=%test, body=%body, {"known_trip_count":{"n":"7"}}
  %open = f32[100]{0} while(%p), condition=%test, body=%body
  ROOT %c = () conditional(%p), branch_computations={%cheap, %dear}, op_name="f/vmap(rare)/cond"
}
"""


def test_loops_branches_and_updates_in_place_are_counted_as_documented():
    program = CompiledProgram(PROGRAM)
    written, launches, returns = program.cost(skipped="rare")
    assert (written, launches, returns) == ({"in_place": 8 * 40, "flag": 1}, 9, 2)
    assert program.cost().written.total() == 8 * 40 + 1 + 4000


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
def test_a_stage_that_fails_or_hangs_skips_no_other(tmp_path):
    stages = [
        ("broken", ["-c", "1 / 0"], 0.02),
        ("endless", ["-c", "import time; print('so far'); time.sleep(1000)"], 0.025),
        ("sound", ["-c", "print('done')"], 1.0),
    ]
    assert not gpu.run_stages(stages, tmp_path, seconds=100)
    rows = [line.split(" | ") for line in (tmp_path / "summary.md").read_text().splitlines()[3:]]
    assert [row[1] for row in rows] == ["failed", "out of time", "passed"]
    assert "ZeroDivisionError" in (tmp_path / "broken.log").read_text()
    assert (tmp_path / "endless.log").read_text().startswith("so far")
