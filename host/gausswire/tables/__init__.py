"""Samples from CSV files and data frames."""
