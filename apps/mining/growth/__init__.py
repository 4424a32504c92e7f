"""Growing id3, c45, rough and fuzzy trees."""
