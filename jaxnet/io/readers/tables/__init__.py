"""Delimited text: edge lists and adjacency matrices, as people and spreadsheets save them."""
