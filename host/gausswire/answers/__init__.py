"""From a device's masks to what users ask: how much of each class, and where."""
