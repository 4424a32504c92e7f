"""Understanding gradebooks: from sheets of cells to a record per student and period. No Django here.

`workbook.read_gradebook` is the way in, and `parts` has what it is told and what it answers. `tables` finds a file's
tables: `headers` where each starts, `columns` what each column is, `rows` which rows are students, `titles` and
`context` what the text around them says. `records` reads the cells, `history` spreads them over years, `persons` joins
what is said twice, and `repeated_faults` turns many errors of one cause into a question.
"""
