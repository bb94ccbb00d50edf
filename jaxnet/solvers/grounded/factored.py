"""A Laplacian on the host: factored by SuperLU, or iterated if the factor would fill in."""

from functools import cached_property, partial
from typing import Any

import numpy as np
from jaxtyping import Bool, Float

from jaxnet.core.hardware import free_memory
from jaxnet.solvers.grounded.fill import has_small_factor
from jaxnet.solvers.grounded.takahashi import inverse_diagonal

BYTES_PER_ARC = 250
GAIN, FLOOR, MOST_STEPS, ROUNDS = 1e-8, 2e-15, 5000, 5
PROBLEMS = 10
"""At a time, since SuperLU makes two more copies of them."""


class Factored:
    """diag(W) - A on the `free` nodes. All others are held at 0, and every walk gets to one."""

    def __init__(self, links: Any, free: Bool[np.ndarray, " nodes"], symmetric: bool) -> None:
        from scipy.sparse import diags_array

        leaving = links[free]
        inside = leaving[:, free]
        self._free, self._symmetric = free, symmetric
        self._matrix = (diags_array(leaving.sum(axis=1)) - inside).tocsc()
        linked = inside.astype(bool)
        self.is_exact = has_small_factor(linked if symmetric else linked + linked.T)

    @cached_property
    def _factor(self) -> Any:
        """Of the matrix, or else of its diagonal and its strongest spanning tree."""
        from scipy.sparse.linalg import splu

        matrix = self._matrix if self.is_exact else _along_tree(self._matrix)
        if (needed := BYTES_PER_ARC * matrix.nnz) > free_memory():
            raise MemoryError(f"Out of memory: the Laplacian's factor needs {needed / 1e9:.1f} GB")
        # An M-matrix needs no pivoting, so the order that fills in least can be kept.
        options = {"SymmetricMode": True, "Equil": False}
        try:
            return splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options=options)
        except RuntimeError:  # Rounding has made it singular.
            return None

    def solve(
        self, rhs: Float[np.ndarray, "problems nodes"], transposed: bool
    ) -> Float[np.ndarray, "problems nodes"]:
        """Nothing here says that it succeeded: the caller has to check."""
        solution, side = np.zeros_like(rhs), "T" if transposed else "N"
        for first in range(0, len(rhs), PROBLEMS) if self._free.any() else ():
            part = slice(first, first + PROBLEMS)
            given = rhs[part].compress(self._free, axis=1)
            if self._factor is None:
                found: Any = np.nan * given
            elif self.is_exact:
                found = self._factor.solve(given.T, side).T
            else:
                found = [self._iterate(row, side) for row in given]
            for row, values in zip(solution[part], found, strict=True):
                row[self._free] = values
        return solution

    def _iterate(self, rhs: Float[np.ndarray, " free"], side: str) -> Float[np.ndarray, " free"]:
        """In rounds, until the residual over the strengths is rounding, at weak nodes too."""
        from scipy.sparse.linalg import LinearOperator, bicgstab, cg

        matrix = self._matrix.T if side == "T" else self._matrix
        strengths = matrix.diagonal()
        scale, operator = strengths**-0.5, partial(LinearOperator, matrix.shape, dtype=float)
        scaled = operator(lambda x: scale * (matrix @ (scale * x)))
        tree = operator(lambda x: self._factor.solve(x / scale, side) / scale)
        solution, before = np.zeros_like(rhs), np.inf
        for turn in range(ROUNDS):
            left = rhs - matrix @ solution
            size = abs(left / strengths).max()
            if not FLOOR * abs(solution).max() < size < before / 2:
                break
            step, _ = (cg if self._symmetric else bicgstab)(
                scaled, scale * left / size, rtol=GAIN, maxiter=MOST_STEPS, M=tree
            )
            solution, before = solution + size * scale * step, size if turn else np.inf
        return solution

    @cached_property
    def diagonal(self) -> Float[np.ndarray, " nodes"]:
        """That of the inverse, if the factor `is_exact`."""
        diagonal = np.zeros(self._free.size)
        if self._free.any():
            diagonal[self._free] = inverse_diagonal(self._factor)
        return diagonal


def _along_tree(matrix: Any) -> Any:
    from scipy.sparse import diags_array, triu
    from scipy.sparse.csgraph import minimum_spanning_tree

    # The links are negative here, so the least tree is the strongest.
    tree = minimum_spanning_tree(triu(matrix + matrix.T, 1)).astype(bool)
    return (diags_array(matrix.diagonal()) + matrix.multiply(tree + tree.T)).tocsc()
