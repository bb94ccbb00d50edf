import csv
import os
import subprocess
import sys
from pathlib import Path

import matplotlib.image
import numpy as np
import pytest
from matplotlib.figure import Figure

import jaxnet
from jaxnet.cli.grid import parse_grid

STUDY = """
import jax, jax.numpy as jnp

def trial(key, x, kind="a"):
    if kind == "bad":
        raise KeyError("no such kind")
    draw = jax.random.normal(key)
    return {"root": jnp.sqrt(x + draw), "pair": jnp.array([x, draw]), "wide": jnp.zeros(300)}
"""
GAPS = """
import jax, jaxnet

def trial(key, fraction):
    row = jaxnet.katz_similarity([[0, 1], [1, 0]], fraction=fraction)[0]
    return {"inverse": jax.random.uniform(key) / fraction, "best": row[1] > 0}
"""


def summary(folder):
    assert matplotlib.image.imread(Path(folder, "figure.png")).std() > 0
    with Path(folder, "summary.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_katz_study_matches_its_reference_table(jaxnet_command):
    table = {
        "0.1": [1.163e-3, 2.3e-5, 2.98e-4, 1.171e-3],
        "0.5": [7.906e-3, 5.48e-4, 2.517e-3, 9.314e-3],
        "0.9": [0.02894, 0.009974, 0.02143, 0.07611],
        "0.99": [0.1525, 0.1289, 0.2330, 0.8219],
    }
    jaxnet_command("sweep", "katz", "--grid", f"fraction={','.join(table)}", "--out", "katz")
    rows = summary("katz")
    assert [row["fraction"] for row in rows] == list(table)
    for row in rows:
        means = [float(row[f"{name}_mean"]) for name in ("own", "other", "mid", "high")]
        np.testing.assert_allclose(means, table[row["fraction"]], rtol=0.025)


@pytest.mark.slow
def test_the_erdos_study_matches_simulation(jaxnet_command):
    jaxnet_command(
        "sweep", "erdos", "--grid", "mean_degree=20", "--replicates", 20, "--out", "erdos"
    )
    (row,) = summary("erdos")
    means = [float(row["linked_mean"]), float(row["unlinked_mean"])]
    np.testing.assert_allclose(means, [11.19, 25.35], rtol=0.01)


@pytest.mark.unoptimized
@pytest.mark.filterwarnings("default::jaxnet.NonFiniteResultsWarning")
def test_a_users_own_trial(jaxnet_command):
    Path("study.py").write_text(STUDY)
    grid = ["--grid", "x=0.0:8:4", "--grid", r"kind==1+1,$\nonsense$"]
    output = jaxnet_command("sweep", "study.py:trial", *grid, "--out", "mine")
    assert "NaN in 'root'" in output.err
    assert "too large to summarise: wide" in output.err
    first = summary("mine")[0]
    roots = jaxnet.open_sweep("mine")["root"][0, 0]
    assert first["kind"] == "'=1+1"
    assert int(first["failed"]) == 0
    assert 0 < int(first["root_nan"]) == roots.isnull().sum() < int(first["replicates"])
    assert float(first["root_mean"]) == pytest.approx(float(roots.mean()))
    assert float(first["root_std"]) == pytest.approx(float(roots.std(ddof=1)))
    draws = jaxnet.open_sweep("mine")["pair"][0, 0, :, 1]
    assert float(first["pair[1]_mean"]) == pytest.approx(float(draws.mean()), abs=1e-6)


@pytest.mark.unoptimized
@pytest.mark.filterwarnings("default::RuntimeWarning")
def test_failed_and_infinite_results_show_in_the_summary_and_the_figure(
    jaxnet_command, monkeypatch
):
    Path("study.py").write_text(GAPS)
    drawn, save = [], Figure.savefig
    monkeypatch.setattr(
        Figure, "savefig", lambda f, *a, **k: (drawn.extend(f.axes), save(f, *a, **k))
    )
    options = ["--grid", "fraction=0.0,0.5,1.5", "--replicates", 4, "--out", "gaps"]
    errors = jaxnet_command("sweep", "study.py:trial", *options).err
    assert "4 of 12 replicates failed" in errors
    assert "4 infinite in 'inverse'" in errors
    rows = summary("gaps")
    assert [row["failed"] for row in rows] == ["0", "0", "4"]
    assert [row["inverse_infinite"] for row in rows] == ["4", "0", "0"]
    assert [float(row["best_mean"] or "nan") for row in rows] == pytest.approx(
        [0, 1, np.nan], nan_ok=True
    )
    assert drawn[0].get_title("right") == "4 failed, 4 infinite"
    (arrows,) = (line for line in drawn[0].lines if line.get_marker() == "^")
    assert arrows.get_xdata().tolist() == [0]


@pytest.mark.unoptimized
def test_only_large_results_in_a_folder_under_home(jaxnet_command, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("study.py").write_text("def trial(key):\n    return {'wide': [0.5] * 300}")
    refused = jaxnet_command("sweep", "study.py:trial", "--out=~/wide", fails=True)
    assert "--replicates 1" in refused.err
    jaxnet_command("sweep", "study.py:trial", "--out=~/wide", "--replicates=1")
    assert Path("wide/summary.csv").read_text().split() == ["replicates,failed", "1,0"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nonsense"], "choose katz, erdos or file.py:function"),
        (["absent.py:trial"], "no file absent.py"),
        (["study.py:absent"], "no function 'absent'"),
        (["study.py:trial"], "missing a required argument: 'x'"),
        (["study.py:trial", "--grid", "x=1", "--grid", "kind=bad"], "line 6: KeyError"),
        (["katz", "--grid", "alpha=0.1"], "takes ['fraction']"),
        (["katz", "--grid", "fraction=0.5,1"], "below 1"),
        (["katz", "--grid", "fraction=a"], "needs numbers"),
        (["katz", "--grid", "fraction=1:0:0.1"], "start:stop:step"),
        (["katz", "--grid", "fraction=0:1:0"], "start:stop:step"),
        (["katz", "--grid", "fraction=0:1:1e-12"], "at most 1,000,000"),
        (["katz", "--replicates", "0"], "--replicates"),
        (["erdos", "--grid", "mean_degree=600"], "below 511"),
        (["erdos", "--grid", "num_nodes=1k"], "needs numbers"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_nothing(jaxnet_command, arguments, message):
    Path("study.py").write_text(STUDY)
    assert message in jaxnet_command("sweep", *arguments, "--out", "out", fails=True).err
    assert not Path("out").exists()


def test_ranges_give_the_decimals_that_one_would_type():
    assert parse_grid(("a=0.01:0.99:0.01",))["a"] == [float(f"0.{k:02}") for k in range(1, 100)]
    grid = parse_grid(("n=10:0:-5", "x=1:2:0.75", "on=true,False", "kind=a, b"))
    assert grid == {"n": [10, 5, 0], "x": [1.0, 1.75], "on": [True, False], "kind": ["a", "b"]}
    assert isinstance(grid["n"][0], int)


def test_compiled_programs_are_kept_in_a_private_cache(tmp_path):
    (tmp_path / "edges.txt").write_text("a b\nb c\n")
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path)}
    del environment["JAX_COMPILATION_CACHE_DIR"]
    command = [sys.executable, "-m", "jaxnet", "info", tmp_path / "edges.txt"]
    for _ in range(2):
        assert not subprocess.run(command, env=environment, check=True, capture_output=True).stderr
    assert any((tmp_path / "jaxnet").iterdir())
    assert os.name != "posix" or (tmp_path / "jaxnet").stat().st_mode & 0o077 == 0


def test_logarithmic_grids():
    assert parse_grid(("p=log:1e-4:1:5",)) == {"p": [0.0001, 0.001, 0.01, 0.1, 1.0]}
    assert repr(parse_grid(("n=log:16:128:4",))) == "{'n': [16, 32, 64, 128]}"
    for text in ("log:0:1:5", "log:1:2", "log:1:2:1", "log:1:inf:3", "log:1:2:2.5"):
        with pytest.raises(ValueError, match="must be log:start:stop:count"):
            parse_grid((f"p={text}",))


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        ("log:1e-4:1:20", "log"),
        ("1,2,5,10,20", "log"),
        ("0,0.001,0.01,0.1,1", "symlog"),
        ("0.01:0.99:0.01", "linear"),
        ("0:1:0.1", "linear"),
        ("-1,0.01,0.1,1", "linear"),
    ],
)
def test_the_axis_suits_the_grid(jaxnet_command, monkeypatch, values, scale):
    Path("plain.py").write_text("def trial(key, x):\n    return {'digits': len(str(x))}")
    scales = []
    monkeypatch.setattr(
        Figure,
        "savefig",
        lambda self, path: (scales.append(self.axes[0].get_xscale()), path.touch()),
    )
    arguments = f"plain.py:trial --no-jit --replicates 1 --grid x={values} --out out"
    jaxnet_command("sweep", *arguments.split())
    assert scales == [scale]
