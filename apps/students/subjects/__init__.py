"""The national catalogue, and each school's own subjects."""
