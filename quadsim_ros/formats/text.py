"""Reads a text file however it was saved."""

import codecs
import json
import logging
import re
import stat
from pathlib import Path

from bs4 import UnicodeDammit

from quadsim_ros.errors import InputError
from quadsim_ros.formats.limits import MAX_DOCUMENT_BYTES, MIB
from quadsim_ros.formats.notices import notify
from quadsim_ros.formats.other_formats import OPENING, refuse_other_format
from quadsim_ros.formats.snapshot import recall, remember

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_WINDOWS = "cp1252"

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # our refusal says it better


def read_text(path: Path, limit: int = MAX_DOCUMENT_BYTES, *, any_format: bool = False) -> str:
    """Decode UTF-8, UTF-16 or, with a notice, Windows-1252. Every line then ends in \\n.

    Another program's format is refused by name, unless the caller takes `any_format`.
    """
    if (known := recall(path)) is not None:
        return known
    if not any_format:
        refuse_other_format(path)
    data = read_bytes(path, limit)
    not_text = InputError(f"{path}: not a text file in UTF-8, UTF-16 or Windows-1252")
    if b"\0\0\0" in data:  # no text has these, and a large binary file is slow to rule out
        raise not_text
    decoded = UnicodeDammit(data, user_encodings=[json.detect_encoding(data), _WINDOWS])
    text = decoded.unicode_markup or ""
    encoding = codecs.lookup(decoded.original_encoding or "utf-8").name
    if "\0" in text:
        raise not_text
    if encoding not in (*_UNICODE, _WINDOWS) or (text and decoded.contains_replacement_characters):
        raise InputError(f"{_first_stray_byte(path, data)}, nor Windows-1252; save it as UTF-8")
    if encoding == _WINDOWS:
        notify(
            f"{_first_stray_byte(path, data)}, so the whole file is read as Windows-1252. "
            "That garbles any accent in another encoding; save it as UTF-8"
        )
    elif encoding.startswith("utf-16") and not any_format:
        refuse_other_format(path, text[:OPENING].encode())
    return remember(path, text.replace("\r\n", "\n").replace("\r", "\n"))


def read_bytes(path: Path, limit: int = MAX_DOCUMENT_BYTES) -> bytes:
    """The content of an ordinary file of at most `limit` bytes. Raises InputError otherwise."""
    check_file(path, limit)
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def check_file(path: Path, limit: int) -> int:
    """The size of an ordinary file of at most `limit` bytes. Raises InputError otherwise."""
    try:
        status = path.stat()
        # A pipe or a device may block or never end, and several nodes each read the same file.
        if not stat.S_ISREG(status.st_mode):
            found = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or a device"
            problem = f"is {found}; expected an ordinary file"
        elif status.st_size > limit:
            problem = f"larger than the limit of {limit // MIB} MiB"
        else:
            return status.st_size
    except OSError as error:
        problem = f"cannot be read: {error.strerror}"
    except ValueError:
        problem = "no file can have this name"
    raise InputError(f"{path}: {problem}")


def _first_stray_byte(path: Path, data: bytes) -> str:
    """A message that locates the first byte that is not UTF-8."""
    before = re.split("[\udc80-\udcff]", data.decode(errors="surrogateescape"), maxsplit=1)[0]
    place = len(before.encode())
    line = len(data[: place + 1].splitlines())
    return f"{path}:{line}: the byte 0x{data[place : place + 1].hex().upper()} is not UTF-8"
