"""Gaussian-kernel SVMs on open FPGAs, deciding exactly as the float model does."""

import importlib

TYPE_CHECKING = False  # as typing's, without its import
if TYPE_CHECKING:
    from gausswire_hdl.spec.errors import GausswireError

    from .camera import Camera
    from .conversion import convert
    from .devices import open_device
    from .estimator import ColorEnsemble
    from .exporting import export
    from .model import Model
    from .model_file import load
    from .pictures.reading import read_picture
    from .search.library import Library
    from .twin.estimator import OnlineTwinSVC

__all__ = [
    "Camera",
    "ColorEnsemble",
    "GausswireError",
    "Library",
    "Model",
    "OnlineTwinSVC",
    "convert",
    "export",
    "load",
    "open_device",
    "read_picture",
]

# Loaded on first use, so that a command pays only for what it needs.
_HOMES = {
    "Camera": ".camera",
    "ColorEnsemble": ".estimator",
    "GausswireError": "gausswire_hdl.spec.errors",
    "Library": ".search.library",
    "Model": ".model",
    "OnlineTwinSVC": ".twin.estimator",
    "convert": ".conversion",
    "export": ".exporting",
    "load": ".model_file",
    "open_device": ".devices",
    "read_picture": ".pictures.reading",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
