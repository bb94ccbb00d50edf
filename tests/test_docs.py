"""The examples in the README, the docs and examples/ run, and show what the text says."""

import re
import runpy
import sys
from pathlib import Path

import jax
import matplotlib
import networkx
import pytest

pytestmark = pytest.mark.unoptimized
ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
# The back end's page changes NetworkX's settings, so its own tests run it in another process.
PAGES = [
    page
    for page in (README, *sorted(ROOT.glob("docs/*.md")))
    if "```python" in page.read_text(encoding="utf-8") and page.stem != "networkx"
]
OUTCOMES = {
    "connect_reserves": lambda names: names["gain"] > 0.1 and names["currents"].max() < 6,
    "rank_edges": lambda names: abs(names["effects"].sum() + 1) < 0.01,
    "spend_budget": lambda names: names["losses"][-1] < 0.5 * names["losses"][0],
    "recover_weights": lambda names: (
        abs(names["recovered"] / names["graph"].weights - 1).max() < 0.1
    ),
}


@pytest.mark.parametrize(
    "page", [pytest.param(p, id=p.stem, marks=[pytest.mark.slow] * (p != README)) for p in PAGES]
)
def test_python_blocks_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    # This page takes longer to compute than to compile.
    jax.config.update("jax_disable_most_optimizations", page.stem != "null-models")
    if page.stem not in ("README", "tutorial"):  # Newcomers follow these in an empty folder.
        networkx.write_gml(networkx.les_miserables_graph(), "lesmis.gml")
    text = page.read_text(encoding="utf-8")
    blocks = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})
    if page.stem in ("README", "tutorial"):
        files = re.findall(r"(?m)^jaxnet (?!sweep)\w+ (\S+)", text)
        assert files
        assert all(Path(file).exists() for file in files)


@pytest.mark.parametrize("name", OUTCOMES)
@pytest.mark.filterwarnings("ignore::DeprecationWarning:optax")
def test_examples(name, tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.setattr(sys, "argv", [name, str(tmp_path / "picture.png")])
    assert OUTCOMES[name](runpy.run_path(str(ROOT / "examples" / f"{name}.py")))
    assert (tmp_path / "picture.png").exists()
