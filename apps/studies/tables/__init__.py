"""Studies of any decision table."""
