"""The serial protocol in gateware, from the UART to the commands."""
