"""Finding descriptors in whatever holds them, and linking them into a pool."""
