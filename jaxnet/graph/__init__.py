"""The `Graph` type, conversion, the entry to every measure, neighbours and components."""
