"""Eight floats at a time, and arrays on the stack, for kernels.

Here they are NumPy. `simd_lowering.py` tells Numba the instructions that give the same bits.
A `Floats8` also has +, - and *.
"""

import zlib
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.kernel import Function

WIDTH = 8
LOCAL_SIZE = 512
Floats8: TypeAlias = NDArray[np.float32]
Table: TypeAlias = NDArray[Any]  # of records of any layout

_LOWERING = zlib.crc32(Path(__file__).with_name("simd_lowering.py").read_bytes())


def _lowered(function: Function) -> Function:
    """Let the compile cache see a change in the instructions."""
    vars(function)["compile_options"] = _LOWERING
    return function


@_lowered
def splat(value: float) -> Floats8:
    """Eight times the value, rounded to 32 bits."""
    return np.full(WIDTH, value, np.float32)


@_lowered
def load_row(table: NDArray[np.float32], row: int) -> Floats8:
    """A row of a contiguous table of eight columns."""
    return np.array(table[row])


@_lowered
def store_row(table: NDArray[np.float32], row: int, values: Floats8) -> None:
    """Write a row of a contiguous table of eight columns."""
    table[row] = values


@_lowered
def lane(values: Floats8, index: int) -> float:
    """One of the eight."""
    return float(values[index])


@_lowered
def minimum(a: Floats8, b: Floats8) -> Floats8:
    """The lesser of each pair."""
    return np.where(a < b, a, b)


@_lowered
def quick_minimum(a: Floats8, b: Floats8) -> Floats8:
    """As `minimum`, but of two negatives it gives either. Integers compare four times sooner."""
    return np.where(a.view(np.int32) < b.view(np.int32), a, b)


@_lowered
def quick_maximum(a: Floats8, b: Floats8) -> Floats8:
    """The greater of each pair, but of two negatives either."""
    return np.where(a.view(np.int32) > b.view(np.int32), a, b)


@_lowered
def at_most(a: Floats8, b: Floats8) -> int:
    """A mask, whose bit i says whether a[i] <= b[i]."""
    return int(np.packbits(a <= b, bitorder="little")[0])


@_lowered
def lowest_bit(mask: int) -> int:
    """The index of the first bit that is set. The mask must have one."""
    return (mask & -mask).bit_length() - 1


@_lowered
def prefetch(records: Table, row: int) -> None:
    """Have the processor start to load a record."""


@_lowered
def local_array(kind: Any) -> NDArray[Any]:
    """LOCAL_SIZE numbers, not cleared, that last until the calling kernel returns."""
    return np.empty(LOCAL_SIZE, kind)
