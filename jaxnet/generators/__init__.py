"""Random graphs, at a cost that grows with their edges."""
