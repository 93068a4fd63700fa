"""The LLVM instructions for `simd.py`. Importing this registers them with Numba."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model, type_callable
from numba.np.arrayobj import populate_array

from quadsim_ros.kernel import simd

_VECTOR = ir.VectorType(ir.FloatType(), simd.WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), simd.WIDTH)
_WORD = ir.IntType(64)
_CACHE_LINE = 64  # bytes


class Floats8Type(types.Type):
    """Numba's type for a `Floats8`, which lives in a vector register."""


_FLOATS8 = Floats8Type("Floats8")
_PAIR = (_FLOATS8, _FLOATS8)
_TABLE = types.Array(types.float32, 2, "C")
_ROW = (_TABLE, types.int64)
register_model(Floats8Type)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _define(function: Any, signature: Any, emit: Callable[..., Any]) -> None:
    """`emit` takes the builder and the arguments, a table as its address."""

    class Template(AbstractTemplate):
        def generic(self, given: Any, _: Any) -> Any:
            fits = map(self.context.can_convert, given, signature.args)
            if len(given) != len(signature.args) or not all(fits):
                return None
            # A record's field is a table that Numba cannot cast, so it keeps its own type.
            pairs = zip(given, signature.args, strict=True)
            return signature.return_type(*(own if to == _TABLE else to for own, to in pairs))

    def lower(context: Any, builder: Any, typed: Any, values: Any) -> Any:
        plain = [
            context.make_array(kind)(context, builder, value).data if to == _TABLE else value
            for kind, to, value in zip(typed.args, signature.args, values, strict=True)
        ]
        result = emit(builder, *plain)
        return context.get_dummy_value() if signature.return_type == types.none else result

    infer_global(function)(Template)
    lower_builtin(function, *(types.Array if to == _TABLE else to for to in signature.args))(lower)


def _splat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), builder.fptrunc(value, ir.FloatType()), _WORD(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _row(builder: Any, table: Any, row: Any) -> Any:
    return builder.gep(builder.bitcast(table, _VECTOR.as_pointer()), [row])


def _load_row(builder: Any, table: Any, row: Any) -> Any:
    return builder.load(_row(builder, table, row), align=4)


def _store_row(builder: Any, table: Any, row: Any, values: Any) -> None:
    builder.store(values, _row(builder, table, row), align=4)


def _lane(builder: Any, values: Any, index: Any) -> Any:
    return builder.fpext(builder.extract_element(values, index), ir.DoubleType())


def _minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _first_if_bits(comparison: str) -> Callable[..., Any]:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        a, b = builder.bitcast(a, _INTEGERS), builder.bitcast(b, _INTEGERS)
        return builder.bitcast(builder.select(builder.icmp_signed(comparison, a, b), a, b), _VECTOR)

    return emit


def _at_most(builder: Any, a: Any, b: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered("<=", a, b), ir.IntType(simd.WIDTH))
    return builder.zext(bits, _WORD)


def _lowest_bit(builder: Any, mask: Any) -> Any:
    return builder.cttz(mask, cgutils.true_bit)


_define(simd.splat, _FLOATS8(types.float64), _splat)
_define(simd.load_row, _FLOATS8(*_ROW), _load_row)
_define(simd.store_row, types.none(*_ROW, _FLOATS8), _store_row)
_define(simd.lane, types.float64(_FLOATS8, types.int64), _lane)
_define(simd.minimum, _FLOATS8(*_PAIR), _minimum)
_define(simd.quick_minimum, _FLOATS8(*_PAIR), _first_if_bits("<"))
_define(simd.quick_maximum, _FLOATS8(*_PAIR), _first_if_bits(">"))
_define(simd.at_most, types.int64(*_PAIR), _at_most)
_define(simd.lowest_bit, types.int64(types.int64), _lowest_bit)
_define(operator.add, _FLOATS8(*_PAIR), ir.IRBuilder.fadd)
_define(operator.sub, _FLOATS8(*_PAIR), ir.IRBuilder.fsub)
_define(operator.mul, _FLOATS8(*_PAIR), ir.IRBuilder.fmul)


def _local_array(context: Any, builder: Any, signature: Any, _: Any) -> Any:
    item = context.get_data_type(signature.return_type.dtype)
    size = context.get_abi_sizeof(item)
    array = context.make_array(signature.return_type)(context, builder)
    data = cgutils.alloca_once(builder, item, size=simd.LOCAL_SIZE)
    populate_array(array, data, [_WORD(simd.LOCAL_SIZE)], [_WORD(size)], size, None)
    return array._getvalue()


def _prefetch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, number = signature.args[0], ir.IntType(32)
    data = context.make_array(kind)(context, builder, values[0]).data
    start = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
    described = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, number, number, number])
    function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], described)
    for offset in (*range(0, kind.dtype.size, _CACHE_LINE), kind.dtype.size - 1):
        builder.call(function, [builder.gep(start, [_WORD(offset)]), *map(number, (0, 3, 1))])
    return context.get_dummy_value()


type_callable(simd.prefetch)(lambda _: lambda records, row: types.none(records, types.int64))
lower_builtin(simd.prefetch, types.Array, types.int64)(_prefetch)
type_callable(simd.local_array)(lambda _: lambda kind: types.Array(kind.dtype, 1, "C"))
lower_builtin(simd.local_array, types.NumberClass)(_local_array)
