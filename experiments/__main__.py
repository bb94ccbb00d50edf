"""Reproduce the papers' figures, and check their claims."""

import argparse
import importlib
import shutil
import sys
from pathlib import Path

import jax

from experiments.claims import markdown, table
from experiments.run import Run

DOCS = Path(__file__).resolve().parents[1] / "docs"
SCRIPTS = [
    *(f"helic.{name}" for name in ("figure_1", "figure_2", "search")),
    *(f"morrison.figure_{number}" for number in range(1, 14)),
    "morrison.hop_growth",
    "links.table",
    "communities.comparison",
]
PAGES = list(dict.fromkeys(name.split(".")[0] for name in SCRIPTS))


def parse(arguments):
    parser = argparse.ArgumentParser(prog="python -m experiments", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", help=f"any of {', '.join([*PAGES, *SCRIPTS])}; by default all")
    add("--quick", action="store_true", help="a few small networks, to see that everything runs")
    add("--data", type=Path, help="a folder with the published networks")
    add("--out", type=Path, help="the folder for results; by default results/papers, or /quick")
    add("--redraw", action="store_true", help="compute nothing, and use the stored results")
    add("--docs", action="store_true", help="also put the figures and tables into docs/")
    options = parser.parse_args(arguments)
    if unknown := set(options.names) - {*SCRIPTS, *PAGES}:
        parser.error(f"no experiment {unknown.pop()!r}; --help lists them")
    if options.docs and options.quick:
        parser.error("the docs show the papers' sizes, so --docs does not go with --quick")
    wanted = set(options.names or SCRIPTS)
    options.names = [name for name in SCRIPTS if wanted & {name, name.split(".")[0]}]
    options.out = options.out or Path("results") / ("quick" if options.quick else "papers")
    return options


def reproduce(name, run):
    """Write the script's figure and its table of claims, and return the table."""
    script = importlib.import_module(f"experiments.{name}")
    results = script.compute(run)
    script.plot(results, run.out / f"{name}.png")
    elapsed, processor = run.seconds()
    command = f"python -m experiments {name}" + " --data FOLDER" * bool(run.networks)
    more = script.tables(results) if hasattr(script, "tables") else ()
    tables = [table(script.claims(results)), *(markdown(x[0], map(dict.values, x)) for x in more)]
    text = "".join(f"{each}\n\n" for each in tables) + (
        f"`{command}{' --quick' * run.quick}`: {elapsed:,.0f} s, {processor:,.0f} s of CPU time.\n"
    )
    (run.out / f"{name}.md").write_text(text, encoding="utf-8")
    return text


def publish(name, run, docs=DOCS):
    """Replace what stands between the script's two markers on its paper's page."""
    page, image = docs / f"{name.split('.')[0]}.md", f"images/{name}.png"
    text = (run.out / f"{name}.md").read_text(encoding="utf-8")
    title = importlib.import_module(f"experiments.{name}").__doc__.splitlines()[0]
    start, end = f"<!-- {name} -->\n", "<!-- end -->"
    before, rest = page.read_text(encoding="utf-8").split(start)
    _, after = rest.split(end, 1)
    page.write_text(f"{before}{start}![{title}]({image})\n\n{text}{end}{after}", encoding="utf-8")
    shutil.copy(run.out / f"{name}.png", docs / image)


def main(arguments=None):
    options = parse(arguments)
    # A quick run spends nearly all its time compiling.
    jax.config.update("jax_disable_most_optimizations", options.quick)
    for name in options.names:
        print(f"## {name}\n", flush=True)
        run = Run(options.out, options.quick, options.data, options.redraw)
        print(reproduce(name, run), flush=True)
        for missing in run.missing:
            print(f"Left out: put {missing} into the folder given as --data", file=sys.stderr)
        if options.docs and run.missing:
            sys.exit(f"{name} lacks data, so the docs keep their version")
        if options.docs:
            publish(name, run)
    print(f"The figures and tables are in {options.out}", file=sys.stderr)


if __name__ == "__main__":
    main()
