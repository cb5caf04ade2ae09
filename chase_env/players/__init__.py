"""What can sit at a table, and who sits where."""
