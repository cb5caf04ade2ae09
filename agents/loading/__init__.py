"""From whatever a user names or holds to an `Agent`: specs, run folders, Python files, zips and live objects."""
