"""Seeds a random stream inside a kernel, so that a batch can reseed many vehicles at every step.

The hash is that of NumPy's SeedSequence([seed, source]), which takes 10 us a stream from Python.
"""

import zlib

from quadsim_ros.kernel import kernel
from quadsim_ros.maths.randomness import Stream

_WORD = 0xFFFFFFFF
_LARGEST_STATE = 4294944442  # below both of the generator's moduli
_FIRST_KEY_IN, _KEY_FACTOR_IN = 0x43B0D7E5, 0x931E8875
_FIRST_KEY_OUT, _KEY_FACTOR_OUT = 0x8B51F9DD, 0x58F38DED


def source_code(name: str) -> int:
    """The number of a source of noise. Each has its own stream, so a new one changes no other."""
    return zlib.crc32(name.encode())


@kernel
def _hashed(word: int, key: int, factor: int) -> tuple[int, int]:
    """The word's hash, and the next key. A product may wrap, which leaves its low 32 bits right."""
    next_key = key * factor & _WORD
    word = (word ^ key) * next_key & _WORD
    return word ^ word >> 16, next_key


@kernel
def _mixed(word: int, other: int, key: int) -> tuple[int, int]:
    other, key = _hashed(other, key, _KEY_FACTOR_IN)
    word = (0xCA01F9DD * word - 0x4973F715 * other) & _WORD
    return word ^ word >> 16, key


@kernel
def _stirred(by: int, a: int, b: int, c: int, key: int) -> tuple[int, int, int, int]:
    a, key = _mixed(a, by, key)
    b, key = _mixed(b, by, key)
    c, key = _mixed(c, by, key)
    return a, b, c, key


@kernel
def start_stream(stream: Stream, seed: int, source: int) -> None:
    """Start a stream from a flight's seed, and a `source_code`."""
    low, high, source = int(seed) & _WORD, int(seed) >> 32, int(source)
    a, key = _hashed(low, _FIRST_KEY_IN, _KEY_FACTOR_IN)
    b, key = _hashed(high if high else source, key, _KEY_FACTOR_IN)
    c, key = _hashed(source if high else 0, key, _KEY_FACTOR_IN)
    d, key = _hashed(0, key, _KEY_FACTOR_IN)
    b, c, d, key = _stirred(a, b, c, d, key)
    a, c, d, key = _stirred(b, a, c, d, key)
    a, b, d, key = _stirred(c, a, b, d, key)
    a, b, c, key = _stirred(d, a, b, c, key)
    key = _FIRST_KEY_OUT
    for index, pooled in enumerate((a, b, c, d, a, b)):
        word, key = _hashed(pooled, key, _KEY_FACTOR_OUT)
        half = stream["first"] if index < 3 else stream["second"]
        half[index % 3] = word % _LARGEST_STATE + 1
