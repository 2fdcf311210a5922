"""A local page on which to paint classes and see the answer at once."""
