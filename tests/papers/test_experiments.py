"""The pieces that the scripts share. `python tasks.py papers --quick` runs the scripts."""

import re
from pathlib import Path

import networkx
import numpy as np
import pytest
import xarray

import jaxnet
from experiments import __main__ as command
from experiments.claims import Claim, Estimate, jackknife, mean, table
from experiments.histograms import Bins, mean_by_label
from experiments.morrison.hop_growth import count_links, predicted, solve
from experiments.morrison.linear_fit import linear_fit
from experiments.run import Run

pytestmark = pytest.mark.unoptimized
ROOT = Path(__file__).parents[2]
VALUES = np.random.default_rng(0).lognormal(size=500)


def test_a_script_resumes_redraws_and_publishes(tmp_path):
    name, docs = "helic.figure_1", tmp_path / "docs"
    with pytest.raises(SystemExit, match="without --redraw"):
        command.reproduce(name, Run(tmp_path, quick=True, redraw=True))
    first = command.reproduce(name, run := Run(tmp_path, quick=True))
    batches, seconds = sorted(tmp_path.rglob("*.npz")), run.seconds()
    assert min(seconds) > 0
    assert "| Mean degree of hubs, as equation (8) implies | 204 | " in first
    assert command.reproduce(name, Run(tmp_path, quick=True)) == first
    assert (sorted(tmp_path.rglob("*.npz")), run.seconds()) == (batches, seconds)
    assert command.reproduce(name, Run(tmp_path, quick=True, redraw=True)) == first

    (docs / "images").mkdir(parents=True)
    page = docs / "helic.md"
    pattern = rf"a\n<!-- {name} -->\n!\[.*\]\(images/{name}.png\)\n\n{re.escape(first)}"
    for old in ("", "stale\n"):
        page.write_text(f"a\n<!-- {name} -->\n{old}<!-- end -->\nb\n<!-- end -->\n")
        command.publish(name, run, docs)
        assert re.fullmatch(pattern + "<!-- end -->\nb\n<!-- end -->\n", page.read_text("utf-8"))
    assert (docs / "images" / f"{name}.png").exists()


@pytest.mark.slow
def test_a_script_uses_a_published_network(tmp_path):
    """A quick run without data never reaches these claims."""
    networkx.write_gml(networkx.karate_club_graph(), tmp_path / "polblogs.gml")
    text = command.reproduce("morrison.figure_3", run := Run(tmp_path, quick=True, data=tmp_path))
    assert not run.missing
    assert "| Blogs: nodes in the largest component | 1222 | 34 | **No** |" in text
    assert "teleports" in text


def test_names_choose_scripts():
    assert command.parse([]).names == command.SCRIPTS
    chosen = command.parse(["morrison.figure_1", "helic"]).names
    assert chosen == ["helic.figure_1", "helic.figure_2", "helic.search", "morrison.figure_1"]
    for mistake in (["figure_99"], ["--quick", "--docs"]):
        with pytest.raises(SystemExit, match="2"):
            command.parse(mistake)


def test_a_published_network_is_cut_to_its_largest_component(tmp_path):
    (tmp_path / "ca-GrQc.txt").write_text("8 9\n1 2\n2 1\n2 3\n3 3\n")
    run = Run(tmp_path, data=tmp_path)
    path = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    assert run.network("ca-GrQc.txt").to_scipy().toarray().tolist() == path
    assert run.network("power.gml") is None
    assert [text.split(":")[0] for text in run.missing] == ["power.gml from https"]


@pytest.mark.parametrize("name", command.SCRIPTS)
def test_every_script_has_a_table_and_a_small_figure_in_the_docs(name):
    page = (ROOT / "docs" / f"{name.split('.')[0]}.md").read_text("utf-8")
    assert re.search(rf"<!-- {name} -->\n.*\n\n\| Claim \|", page)
    assert (ROOT / "docs" / "images" / f"{name}.png").stat().st_size < 80_000


def test_scripts_use_public_names_only():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "experiments").rglob("*.py"))
    assert set(re.findall(r"\bjaxnet\.(\w+)", source)) <= {*jaxnet.__all__, "plots", "studies"}


@pytest.mark.parametrize("log", [False, True])
def test_histograms_match_numpy(log):
    bins, kept = Bins(0.2, 5, 12, log), np.arange(500) % 3 > 0
    counts = bins.count(np.append(VALUES, [0, np.inf]), np.append(kept, [True, True]))
    np.testing.assert_array_equal(counts, np.histogram(VALUES[kept], bins.edges)[0])
    _, density = bins.density(xarray.DataArray([counts], dims=["replicate", "bin"]), merge=3)
    np.testing.assert_allclose(
        density, np.histogram(VALUES[kept], bins.edges[::3], density=True)[0]
    )


def test_a_value_from_a_histogram_is_no_finer_than_its_bin():
    bins = Bins(1, 8, 3, log=True)
    assert bins.no_finer(Estimate(6, 0)) == pytest.approx((6, 2))
    assert bins.no_finer(Estimate(3, 1.5)) == (3, 1.5)


def test_means_by_label():
    means, counts = mean_by_label(np.array([1, 2, 4, np.inf]), np.array([0, 2, 2, np.inf]), 3)
    assert (means.tolist(), counts.tolist()) == ([1, 0, 3], [1, 0, 2])


def test_the_jackknife_of_a_mean_is_its_standard_error():
    results = xarray.DataArray(VALUES[:15], dims="replicate")
    expected = (VALUES[:15].mean(), VALUES[:15].std(ddof=1) / np.sqrt(15))
    np.testing.assert_allclose([jackknife(np.mean, results), mean(results)], [expected] * 2)


def test_the_linear_fit_balances_residuals_on_the_linear_scale():
    x = np.repeat([1, 4, 9], 2)
    np.testing.assert_allclose(linear_fit(x, 2 * x**1.5 + np.tile([-1, 1], 3)), [1.5, 1], 1e-6)


def test_a_table_rounds_to_the_error():
    rows = [Claim("a", 1, Estimate(1.23456, 0.034), False), Claim("b", 2, Estimate(41.3, 5), None)]
    assert table(rows).endswith("| a | 1 | 1.23 ± 0.03 | **No** |\n| b | 2 | 41 ± 5 | – |")


def test_counted_links_give_the_erdos_numbers_of_a_symmetric_graph():
    """In a hypercube all nodes at one distance are alike, so one number per distance is exact."""
    cube = jaxnet.as_graph(networkx.to_scipy_sparse_array(networkx.hypercube_graph(3)))
    hops = jaxnet.hop_distances(cube, rows=[0, 5])
    links = np.asarray(count_links(cube, hops))
    assert links[:5].tolist() == [[0, 0, 3], [3, 0, 6], [6, 0, 3], [3, 0, 0], [0, 0, 0]]
    expected = jaxnet.erdos_numbers(cube, rows=0, tol=1e-5)
    np.testing.assert_allclose(solve(links[1:4])[np.asarray(hops[0], int)], expected, 2e-5)


def test_the_prediction_solves_equation_a6():
    n, k = [1, 4, 15, 30, 9, 0], 4
    counts = xarray.Dataset({"nodes": (("replicate", "hops"), [n[:-1]])}, {"mean_degree": k})
    e = [*predicted(counts), 0]
    assert e[0] == 0
    for x in range(1, 5):
        around = sum(n[y] / (e[y] + 1) for y in (x - 1, x, x + 1)) / sum(n[x - 1 : x + 2])
        assert k / e[x] == pytest.approx(1 / (e[x - 1] + 1) + (k - 1) * around)
