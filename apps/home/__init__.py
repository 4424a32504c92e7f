"""The menu, and each role's home page."""
