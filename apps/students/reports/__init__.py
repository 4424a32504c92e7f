"""The report on a class, a subject or a grade that teachers otherwise make by hand."""
