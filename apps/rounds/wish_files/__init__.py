"""Wishes from a spreadsheet: the school's own list, or the answers to a Google Form."""
