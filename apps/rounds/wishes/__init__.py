"""Families' wishes, from links, paper forms and files."""
