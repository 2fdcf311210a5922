"""A core as Verilog, for other people's designs."""
