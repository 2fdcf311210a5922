"""The two devices, the CPU engine and the serial driver, behind one interface."""

import importlib
import os

from gausswire_hdl.spec.errors import GausswireError

from .device import Device


def open_device(name: str = "cpu", *, waveforms: str | os.PathLike[str] | None = None) -> Device:
    """Open `cpu`, `sim` (the virtual board), `auto` (an attached board) or a serial port.

    `waveforms` names a VCD file for the virtual board to write.
    """
    if waveforms is not None and name != "sim":
        raise GausswireError("only the virtual board has waveforms; choose the device sim")
    if name == "cpu":
        from .cpu import CpuEngine

        return CpuEngine()
    if name == "sim":
        from ..outputs import Kind, check_outputs
        from .virtual import VirtualBoard

        check_outputs({Kind.WAVEFORMS: waveforms}, [])
        return VirtualBoard(waveforms)
    from .ports import find_board_port, open_port

    if name.startswith("gausswire://"):
        importlib.import_module("gausswire_sim")  # registers the URL scheme
    return find_board_port() if name == "auto" else open_port(name)
