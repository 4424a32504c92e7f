"""Bands and folds: what is done to a table before it is mined."""
