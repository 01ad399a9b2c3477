"""The log as arrays, and plain counts of it."""
