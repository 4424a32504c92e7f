"""Bulk writes, locks, stored documents and the query planner."""
