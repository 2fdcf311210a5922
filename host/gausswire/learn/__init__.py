"""From pixels, marks and other people's estimators to models."""
