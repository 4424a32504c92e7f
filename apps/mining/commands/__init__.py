"""The commands that work on a table in a file."""
