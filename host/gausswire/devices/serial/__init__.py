"""A board, real or simulated, at the far end of a serial port."""
