"""Advice in words, lists and workbooks."""
