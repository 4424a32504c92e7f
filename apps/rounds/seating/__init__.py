"""From wishes to seats: runs, decisions and their reasons."""
