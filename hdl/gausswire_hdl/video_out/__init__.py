"""A picture for a monitor."""
