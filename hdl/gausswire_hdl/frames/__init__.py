"""The stages around an ensemble that is in line with video."""
