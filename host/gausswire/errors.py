"""The one exception that users are meant to see. All four packages raise it."""

from gausswire_hdl.spec.errors import GausswireError

__all__ = ["GausswireError"]
