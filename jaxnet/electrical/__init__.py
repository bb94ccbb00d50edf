"""A graph as a network of resistors: its potentials, its total resistance and what changes that."""
