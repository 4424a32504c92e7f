"""Which options suit a student, by the school's advice and by what their family reports."""
