"""Report cards: writing them, counting them and laying them out."""
