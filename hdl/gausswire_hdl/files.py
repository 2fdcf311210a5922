"""Where gausswire keeps things, and writing that a crash cannot leave half done.

All four packages use this, so it is in the lowest.
"""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .spec.errors import GausswireError

FilePath = str | os.PathLike[str]


def cache_folder(name: str) -> Path:
    import platformdirs

    root = os.environ.get("GAUSSWIRE_CACHE") or platformdirs.user_cache_dir("gausswire")
    folder = Path(root, name)
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    return folder


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a path to write, which takes the place of `path` only once it is complete."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise GausswireError(f"cannot write {path}: it is not a regular file; name a file")
    draft = target.with_name(f".gausswire-{secrets.token_hex(6)}.tmp")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise GausswireError(
            f"cannot write {path}: {error.strerror or error}; "
            "check that its folder exists, is writable and has room"
        ) from error
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: FilePath, content: bytes | str) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
