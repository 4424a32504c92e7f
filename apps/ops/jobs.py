"""Importing this registers the daily backup."""

from apps.ops.backup import automatic

__all__ = ["automatic"]
