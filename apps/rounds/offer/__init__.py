"""The options that a round offers."""
