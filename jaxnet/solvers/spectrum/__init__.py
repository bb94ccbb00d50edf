"""Leading eigenvalues and eigenvectors of non-negative matrices."""
