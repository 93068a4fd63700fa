"""Reads a text file however it was saved."""

import codecs
import stat
from pathlib import Path

from quadsim_ros.specs.errors import InputError
from quadsim_ros.specs.limits import MAX_DOCUMENT_BYTES, MIB
from quadsim_ros.specs.snapshot import recall, remember


def read_text(path: Path, limit: int = MAX_DOCUMENT_BYTES) -> str:
    """Decode UTF-8, UTF-16 or Windows-1252, with any line ending."""
    if (known := recall(path)) is not None:
        return known
    text = _decode(read_bytes(path, limit))
    if text is None or "\0" in text:
        raise InputError(
            f"{path}: not a text file (UTF-8, UTF-16 or Windows-1252); export a spreadsheet as CSV"
        )
    return remember(path, text.replace("\r\n", "\n").replace("\r", "\n"))


def read_bytes(path: Path, limit: int = MAX_DOCUMENT_BYTES) -> bytes:
    try:
        status = path.stat()
        # A pipe or a device may block or never end, and several nodes each read the same file.
        if not stat.S_ISREG(status.st_mode):
            found = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or a device"
            problem = f"is {found}; expected an ordinary file"
        elif status.st_size > limit:
            problem = f"larger than the limit of {limit // MIB} MiB"
        else:
            return path.read_bytes()
    except OSError as error:
        problem = f"cannot be read: {error.strerror}"
    except ValueError:
        problem = "no file can have this name"
    raise InputError(f"{path}: {problem}")


def _decode(data: bytes) -> str | None:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encodings = ["utf-16"]
    elif b"\0" in data[:2]:
        encodings = ["utf-16-be" if data[0] == 0 else "utf-16-le"]
    else:
        encodings = ["utf-8-sig", "cp1252"]
    for encoding in encodings:
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    return None
