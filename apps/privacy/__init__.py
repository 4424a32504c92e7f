"""Consent, export, erasure, merging, retention and the log's pages."""
