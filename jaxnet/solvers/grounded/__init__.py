"""Laplacian systems in float64, in time and memory that follow the edges."""
