"""Markdown tables that are written row by row, and that go on after a row has failed."""

import traceback

FAILURE = "Failure"


class Report:
    def __init__(self, path=None):
        self.failed, self._path, self._columns = False, path, None
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("", encoding="utf-8")

    def show(self, line):
        print(line, flush=True)
        if self._path:
            with self._path.open("a", encoding="utf-8") as file:
                print(line, file=file)

    def begin(self, title):
        self._columns = None
        self.show(f"\n## {title}")

    def add(self, row):
        self.failed |= FAILURE in row
        if list(row) != self._columns:
            self._columns = list(row)
            self.show(f"\n| {' | '.join(row)} |\n|{'---|' * len(row)}")
        self.show(f"| {' | '.join(map(str, row.values()))} |")


def surviving(measure, *arguments):
    """The cells that `measure` gives, or else one that says how it failed."""
    try:
        return measure(*arguments)
    except Exception as error:
        traceback.print_exc()
        return {FAILURE: f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"}
