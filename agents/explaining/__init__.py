"""Why an agent loses: the few habits that cost it most, in sentences."""
