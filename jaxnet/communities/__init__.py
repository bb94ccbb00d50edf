"""Groups of nodes that are close to each other."""
