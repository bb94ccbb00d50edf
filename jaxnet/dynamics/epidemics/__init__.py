"""SIR epidemics."""
