"""The working, laid out so that a student can check it by hand."""
