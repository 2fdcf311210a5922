"""A model: its members, the encoding of its inputs, its classes, its origin and its file."""
