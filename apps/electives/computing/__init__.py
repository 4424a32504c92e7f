"""From marks to stored advice."""
