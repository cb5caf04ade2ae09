"""A fixed set of tasks that tells learning methods apart, by their distance from perfect play."""
