"""Comparing schools' marks, from histograms alone."""
