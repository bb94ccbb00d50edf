"""The kernels that a program compiled for a GPU launches, read from XLA's text of it."""

import math
import re
from collections import Counter
from typing import NamedTuple

INSTRUCTION = re.compile(r"  (?:ROOT )?%(\S+) = (.*?[\]})]) ([a-z-]+)\((.*?)\)(?:, (.*))?$")
ARRAY = re.compile(r"(pred|[a-z]+(\d+))\[([\d,]*)\]")
NAME = re.compile(r"%([\w.-]+)")
NO_KERNEL = {"parameter", "constant", "tuple", "get-tuple-element", "bitcast", "after-all"}
UPDATE_OPERAND = {"dynamic-update-slice": 1, "scatter": -1}
"""These work in place, and write only as much as that operand holds."""


class Instruction(NamedTuple):
    name: str
    shape: str
    operation: str
    operands: list[str]
    attributes: str

    def called(self, role):
        found = re.search(rf"\b{role}=(\{{[^}}]*\}}|%[\w.-]+)", self.attributes)
        return NAME.findall(found[1]) if found else []

    @property
    def source(self):
        found = re.search(r'op_name="([^"]*)"', self.attributes)
        return found[1] if found else ""


class Cost(NamedTuple):
    written: Counter
    """Bytes, by instruction name."""
    launches: int = 0
    returns: int = 0
    """Waits for the device, which tells the host whether a loop goes on or a branch is taken."""

    def __add__(self, other):
        return Cost(*(a + b for a, b in zip(self, other, strict=True)))

    def times(self, count):
        written = Counter({name: count * size for name, size in self.written.items()})
        return Cost(written, count * self.launches, count * self.returns)


class CompiledProgram:
    def __init__(self, text):
        self.computations, self.instructions = {}, {}
        for line in text.splitlines():
            if header := re.match(r"(ENTRY )?%(\S+) \(.*\{$", line):
                body = self.computations[header[2]] = []
                if header[1]:
                    self.entry = header[2]
            elif found := INSTRUCTION.match(line):
                name, shape, operation, operands, attributes = found.groups("")
                body.append(Instruction(name, shape, operation, NAME.findall(operands), attributes))
                self.instructions[name] = body[-1]

    def cost(self, *, skipped=None):
        """A loop counts with its trip count if that is known, and otherwise once.

        Of two branches the dearer counts, but the cheaper if their scope is called `skipped`.
        """

        def of_computation(name):
            return sum(map(of_instruction, self.computations[name]), Cost(Counter()))

        def of_instruction(step):
            if step.operation == "while":
                known = re.search(r'"known_trip_count":\{"n":"(\d+)"', step.attributes)
                body, test = (of_computation(*step.called(x)) for x in ("body", "condition"))
                return body.times(int(known[1])) if known else body + test + Cost(Counter(), 0, 1)
            if step.operation == "conditional":
                roles = ("true_computation", "false_computation", "branch_computations")
                branches = [of_computation(name) for x in roles for name in step.called(x)]
                pick = min if re.search(rf"\b{skipped}\)*/cond$", step.source) else max
                return pick(branches, key=lambda x: x.written.total()) + Cost(Counter(), 0, 1)
            if step.operation == "call":
                return of_computation(*step.called("to_apply"))
            if step.operation in NO_KERNEL or step.operation.endswith("-done"):
                return Cost(Counter())
            return Cost(Counter({step.name: self._written(step)}), 1)

        return of_computation(self.entry)

    def _written(self, step, *, fused=False):
        if step.operation in UPDATE_OPERAND:
            return num_bytes(self.instructions[step.operands[UPDATE_OPERAND[step.operation]]].shape)
        if step.operation in ("fusion", "fusion-start", "async-start"):
            return self._written(self.computations[step.called("calls")[0]][-1], fused=True)
        if fused and step.operation in ("tuple", "bitcast"):
            parts = [self.instructions[name] for name in step.operands]
            return sum(self._written(part, fused=True) for part in parts)
        return num_bytes(step.shape)


def num_bytes(shape):
    return sum(
        math.prod(map(int, filter(None, sizes.split(",")))) * int(bits or 8) // 8
        for _, bits, sizes in ARRAY.findall(shape)
    )
