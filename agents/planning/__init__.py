"""What is computed exactly, what is sampled, and which ceiling is used. All of it is decided before any work."""
