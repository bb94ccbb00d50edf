"""Imports point down the table of parts in docs/development.md."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "jaxnet"
TABLE = (ROOT / "docs" / "development.md").read_text(encoding="utf-8")
DEPTHS = {
    part: depth
    for depth, cell in enumerate(re.findall(r"(?m)^\| (`\w+/`.*?) \|", TABLE))
    for part in re.findall(r"`(\w+)/`", cell)
}
USE_THE_INTERFACE = ("cli", "networkx_backend", "studies")
BY_NAME = ("import_module", "__import__")


def test_the_table_lists_every_part():
    assert set(DEPTHS) == {file.parent.name for file in PACKAGE.glob("*/__init__.py")}


def imported(source, package):
    """The dotted name of everything that a file of this package imports, in whichever way."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(BY_NAME):
            name = node.args[0] if node.args else node.keywords[0].value
            if isinstance(name, ast.Constant):
                yield resolve_name(name.value, package)


def upwards(source, package):
    part = package.split(".")[1]
    for name in imported(source, package):
        top, other, *_ = *name.split("."), None
        # Anything else in jaxnet is the public interface, which imports all that it exports.
        is_below = DEPTHS[other] > DEPTHS[part] if other in DEPTHS else part in USE_THE_INTERFACE
        if top == "jaxnet" and other not in (part, "version") and not is_below:
            yield name


def test_imports_point_down():
    found = [
        f"{file.relative_to(ROOT)} imports {name}"
        for file in PACKAGE.glob("*/**/*.py")
        for package in [".".join(file.relative_to(ROOT).parent.parts)]
        for name in upwards(file.read_text(encoding="utf-8"), package)
    ]
    assert not found


@pytest.mark.parametrize(
    "source",
    [
        "from jaxnet.{}.part import name",
        "from jaxnet.{} import *",
        "from jaxnet import {}",
        "import jaxnet.{}",
        "import os, jaxnet.{}.part as alias",
        "from .. import {}",
        "from ..{}.part import name",
        "def late():\n    import jaxnet.{}",
        "importlib.import_module('jaxnet.{}')",
        "import_module('..{}', __package__)",
        "__import__(name='jaxnet.{}')",
    ],
)
def test_every_form_of_import_is_seen(source):
    assert list(upwards(source.format("cli"), "jaxnet.graph"))
    assert not list(upwards(source.format("core"), "jaxnet.graph"))


@pytest.mark.parametrize("source", ["import jaxnet", "from jaxnet import katz_similarity"])
def test_only_the_top_parts_may_use_the_public_interface(source):
    assert list(upwards(source, "jaxnet.sweeps"))
    assert not list(upwards(source, "jaxnet.studies"))
