"""Communities, against Leiden and Infomap."""
