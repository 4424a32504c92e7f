"""Fitting, testing and storing a model."""
