"""Imports point down the table of parts in docs/development.md."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "jaxnet"
TABLE = (ROOT / "docs" / "development.md").read_text(encoding="utf-8")
DEPTHS = {
    part: depth
    for depth, cell in enumerate(re.findall(r"(?m)^\| (`\w+/`.*?) \|", TABLE))
    for part in re.findall(r"`(\w+)/`", cell)
}


def test_the_table_lists_every_part():
    assert set(DEPTHS) == {file.parent.name for file in PACKAGE.glob("*/__init__.py")}


def test_imports_point_down():
    upwards = []
    for part, depth in DEPTHS.items():
        for file in (PACKAGE / part).rglob("*.py"):
            for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
                module = node.module if isinstance(node, ast.ImportFrom) else ""
                other = module.split(".")[1] if module.startswith("jaxnet.") else part
                if other not in (part, "version") and DEPTHS[other] <= depth:
                    upwards.append(f"{file.relative_to(ROOT)} imports {module}")
    assert not upwards
