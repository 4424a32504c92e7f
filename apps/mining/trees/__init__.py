"""The stored tree, and what its nodes test."""
