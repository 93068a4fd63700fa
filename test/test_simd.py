"""Compiled code gives the bits of the NumPy that stands for it, and can compile a callee late."""

import numpy as np
import pytest

from quadsim_ros.kernel import entry, late_entry, layout, numba_version, simd

pytestmark = pytest.mark.skipif(not numba_version(), reason="needs Numba")


@entry
def every_operation(table, records, results):
    a, b, kept = simd.load_row(table, 0), simd.load_row(table, 1), simd.local_array(np.float64)
    simd.store_row(results, 0, (a + b) * simd.splat(0.1) - a * b)
    simd.store_row(results, 1, simd.minimum(a, b))
    simd.store_row(results, 2, simd.quick_maximum(a, b) - simd.quick_minimum(a, b) * b)
    simd.prefetch(records, 0)
    mask = simd.at_most(a, b)
    kept[simd.LOCAL_SIZE - 1] = simd.lane(a, simd.lowest_bit(mask))
    return mask, kept[simd.LOCAL_SIZE - 1]


def test_vector_instructions_give_the_bits_of_numpy():
    for table in np.random.default_rng(0).normal(size=(50, 2, 8)).astype(np.float32):
        table[1, 6:] = table[0, 6], np.nan
        compiled, interpreted = np.zeros((2, 3, 8), np.float32)
        given = table, np.zeros(1, layout(value="f8"))
        assert every_operation(*given, compiled) == every_operation.__wrapped__(*given, interpreted)
        np.testing.assert_array_equal(compiled, interpreted)


@late_entry(returns=(0.0, 0))
def halved(value):
    return value / 2, int(value)


@late_entry(returns=0)
def misdeclared(value):
    return value / 2


@entry
def choose(value):
    if value < 0:
        return misdeclared(value) + 0.0
    return halved(value)[0] if value > 1 else value


def test_a_late_entry_is_compiled_by_its_first_call_and_its_errors_reach_the_caller():
    assert choose(0.5) == 0.5 and not halved.compiled.signatures
    assert choose(3.0) == choose(3.0) == 1.5 and len(halved.compiled.signatures) == 1
    with pytest.raises(TypeError, match="misdeclared returns float64"):
        choose(-1.0)
