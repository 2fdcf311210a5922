"""A file for each board, and the catalogue of them."""
