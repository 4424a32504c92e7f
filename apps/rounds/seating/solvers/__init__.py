"""Giving out seats and splitting options into classes. Plain Python, with no Django."""
