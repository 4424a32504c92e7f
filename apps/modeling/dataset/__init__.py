"""From report cards to the rows that a model learns from."""
