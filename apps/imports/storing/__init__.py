"""Carrying out a confirmed import, and undoing it."""
