"""Work in processes of its own, which may crash or hang, and which leave nothing behind."""
