"""Classes, who teaches them, and moving up a year."""
