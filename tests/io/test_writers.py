import os
import stat

import numpy as np
import pytest

from jaxnet.io.writers.atomic import replacing
from jaxnet.io.writers.pairs import write_pairs
from jaxnet.plots.style import figure_file


def write(path):
    if path.suffix == ".png":
        with figure_file(path):
            return
    ranking = {"top": None, "large_is_close": True}
    write_pairs(path, [([0], np.ones((1, 2)))], ["a", "b"], [0], name="ones", **ranking)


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
