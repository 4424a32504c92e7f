"""Importing this registers the hourly tidying of automatic backups."""

from apps.ops.backup import automatic

__all__ = ["automatic"]
