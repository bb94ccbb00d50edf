"""The LFR benchmark: communities and degrees that both follow power laws."""
