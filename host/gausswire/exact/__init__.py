"""A member in floats and in integers, and what makes and shows that the two decide alike."""
