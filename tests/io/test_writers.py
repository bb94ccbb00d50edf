import os
import shutil
import stat
import subprocess
import sys

import numpy as np
import pytest
import xarray

from jaxnet.io.writers import netcdf
from jaxnet.io.writers.atomic import replacing
from jaxnet.io.writers.pairs import write_pairs
from jaxnet.plots.style import figure_file


def write(path):
    if path.suffix == ".png":
        with figure_file(path):
            return
    ranking, block = {"top": None, "by_other": False}, ([0], *np.ones((2, 1, 2)))
    write_pairs(path, [block], ["a", "b"], [0], [0, 1], name="ones", **ranking)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions")
@pytest.mark.parametrize("suffix", [".csv", ".npy", ".nc", ".png"])
@pytest.mark.parametrize("permissions", [0o600, 0o664])
def test_a_replaced_file_keeps_its_permissions(tmp_path, suffix, permissions):
    path, plain = tmp_path / f"out{suffix}", tmp_path / "plain"
    write(path)
    plain.touch()
    assert mode(path) == mode(plain)
    path.chmod(permissions)
    write(path)
    assert mode(path) == permissions
    with replacing(path) as partial:
        assert mode(partial) == 0o600


def test_a_file_system_need_not_have_permissions(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    (tmp_path / "out.csv").touch()
    monkeypatch.setattr(os, "chmod", refuse)
    write(tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().startswith("node,other,value")


@pytest.mark.skipif(os.name == "nt" or os.geteuid() != 0, reason="only root can use any group")
def test_a_replaced_file_keeps_its_group(tmp_path):
    path = tmp_path / "out.csv"
    path.touch()
    os.chown(path, -1, 12345)
    write(path)
    assert path.stat().st_gid == 12345


def test_labels_do_not_replace_a_file_of_the_users(tmp_path):
    own = tmp_path / "club.labels.csv"
    own.write_text("id,name\n")
    with pytest.raises(ValueError, match=r"would overwrite .*club\.labels\.csv"):
        write(tmp_path / "club.npy")
    assert list(tmp_path.iterdir()) == [own]
    assert own.read_text() == "id,name\n"


SCRIPT = """
import sys
from pathlib import Path
import numpy as np
from jaxnet.io.writers.pairs import write_pairs

def write(path):
    labels, nodes = [f"\\xc9mile {i}" for i in range(100)], range(100)
    blocks = [(nodes, *np.ones((2, 100, 100)))]
    write_pairs(Path(path), blocks, labels, nodes, nodes, name="ones", top=None, by_other=False)
"""


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such limit")
def test_a_limit_on_the_size_of_files_is_a_plain_error(tmp_path):
    limited = """
import resource
for limit in (100, 5_000, 50_000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    for suffix in (".nc", ".csv", ".npy"):
        try:
            write(sys.argv[1] + suffix)
        except OSError as error:
            print(error)
"""
    command = [sys.executable, "-B", "-c", SCRIPT + limited, tmp_path / "out"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (done.stdout.count("cannot write"), done.stderr) == (9, "")
    assert not list(tmp_path.iterdir())


def test_accents_are_written_in_an_ascii_locale(tmp_path):
    each = "for suffix in ('a.nc', 'b.csv', 'c.npy'): write(sys.argv[1] + '/' + suffix)"
    locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    command = [sys.executable, "-c", SCRIPT + each, tmp_path]
    subprocess.run(command, env=os.environ | locale, check=True)
    assert xarray.load_dataset(tmp_path / "a.nc")["node"][0] == "Émile 0"
    for name in ("b.csv", "c.labels.csv"):
        assert "Émile 0" in (tmp_path / name).read_text(encoding="utf-8")


def test_a_full_disk_is_found_before_the_work(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(OSError, match=r"cannot write .*out\.nc: No space"):
        write(tmp_path / "out.nc")


@pytest.mark.parametrize(
    ("num_labels", "length", "num_axes", "num_variables"),
    [(1, 1, 0, 1), (3000, 1, 1, 2), (40, 2100, 1, 1), (2, 3, 28, 3), (2, 3, 3, 60)],
)
def test_netcdf_fits_the_room_that_was_checked(
    tmp_path, num_labels, length, num_axes, num_variables
):
    axes = {"node": np.array([f"{i}{'é' * length}" for i in range(num_labels)])}
    axes |= {f"axis {i}": np.array([True]) for i in range(num_axes)}
    dtypes = ["bool", "float32", "int64", "float16", "complex64", "uint8"]
    variables = {f"v{i}": (list(axes), dtypes[i % len(dtypes)]) for i in range(num_variables)}
    attributes, path = {"note": "é" * length, "seed": 3}, tmp_path / "out.nc"
    with netcdf.writing_netcdf(path, axes, variables, attributes) as arrays:
        for array in arrays.values():
            array[...] = np.ones(array.shape, array.dtype)
    assert path.stat().st_size <= netcdf._largest_size(axes, variables, attributes)
    shape = [len(values) for values in axes.values()]
    values = {name: (dims, np.ones(shape, dtype)) for name, (dims, dtype) in variables.items()}
    stored, expected = xarray.load_dataset(path), xarray.Dataset(values, axes, attributes)
    xarray.testing.assert_identical(stored, expected)
    assert dict(stored.dtypes) == dict(expected.dtypes)
