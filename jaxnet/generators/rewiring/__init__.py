"""Random graphs with given degrees, by swapping the ends of edges."""
