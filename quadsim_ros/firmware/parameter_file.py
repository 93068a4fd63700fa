"""The user's file of firmware parameters, as ground stations save it."""

import math
import re
from pathlib import Path

from quadsim_ros.errors import InputError
from quadsim_ros.formats.text import read_text

_NAME = re.compile(r"[A-Z][A-Z0-9_]{0,15}")  # MAVLink carries 16 characters
_FORMS = 'NAME VALUE, NAME,VALUE, "param set NAME VALUE", or a row of QGroundControl\'s .params'


def read_firmware_parameters(path: Path) -> dict[str, float]:
    """By name. Of two lines for one name, the later counts, as it does in a firmware."""
    values = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        words = line.partition("#")[0].replace(",", " ").replace("=", " ").split()
        if words[:2] in (["param", "set"], ["param", "set-default"]):
            words = words[2:]
        elif len(words) == 5 and words[0].isdecimal():  # vehicle, component, name, value, type
            words = words[2:4]
        elif words in ([], ["param", "save"]):
            continue
        if len(words) != 2 or not _NAME.fullmatch(name := words[0].upper()):
            raise InputError(f'{path}:{number}: expected {_FORMS}; got "{line.strip()[:60]}"')
        try:
            values[name] = float(words[1])
        except ValueError:
            values[name] = math.nan
        if not math.isfinite(values[name]):
            raise InputError(f'{path}:{number}: {name}: expected a number, got "{words[1][:40]}"')
    if not values:
        raise InputError(f"{path}: holds no parameters; expected lines of {_FORMS}")
    return values
