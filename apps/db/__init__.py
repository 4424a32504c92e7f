"""Bulk writes, locks, stored documents, prepared queries and the query planner."""
