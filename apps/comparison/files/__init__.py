"""What a department uploads: schools, exam lists and aggregates."""
