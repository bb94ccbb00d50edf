"""How measures are declared, and the one driver that answers every query about pairs."""
