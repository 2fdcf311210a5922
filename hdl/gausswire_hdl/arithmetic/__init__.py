"""A comparator, its parts, and the store that plays a model to it."""
