"""The four interfaces, each a thin view of the engine."""
