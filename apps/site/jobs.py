"""Importing these registers their hourly chores."""

from apps.site.backup import automatic
from apps.site.records import chores

__all__ = ["automatic", "chores"]
