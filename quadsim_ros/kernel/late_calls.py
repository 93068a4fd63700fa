"""Lets compiled code call an entry by its address, which it asks Python for on the first call."""

import functools
import importlib
from typing import Any

from llvmlite import ir
from numba import typeof, types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate
from numba.extending import lower_builtin


def late_call_type(function: Any, returns: Any) -> Any:
    """The Numba type of a `late_entry`, whose result is of the type of `returns`."""

    class Template(AbstractTemplate):
        key = function

        def generic(self, given: Any, _: Any) -> Any:
            return typeof(returns)(*map(types.unliteral, given))

    lower_builtin(function, types.VarArg(types.Any))(functools.partial(_call, function))
    return types.Function(Template)


def _address(module: str, name: str, signature: Any) -> int:
    dispatcher = getattr(importlib.import_module(module), name).compiled
    dispatcher.compile(signature.args)
    result = dispatcher.overloads[signature.args]
    if result.signature.return_type != signature.return_type:
        raise TypeError(f"{name} returns {result.signature.return_type}, not as it declares")
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def _call(function: Any, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    convention = context.call_conv
    kind = convention.get_function_type(signature.return_type, signature.args).as_pointer()
    slot = ir.GlobalVariable(builder.module, kind, builder.module.get_unique_name("late_entry"))
    slot.linkage, slot.initializer = "internal", kind(None)
    with builder.if_then(cgutils.is_null(builder, builder.load(slot)), likely=False):
        lookup = functools.partial(_address, function.__module__, function.__name__, signature)
        builder.store(builder.bitcast(_ask_python(context, builder, lookup), kind), slot)
    arguments = signature.return_type, signature.args, values
    status, result = convention.call_function(builder, builder.load(slot), *arguments)
    with builder.if_then(status.is_error, likely=False):
        convention.return_status_propagate(builder, status)
    return result


def _ask_python(context: Any, builder: Any, lookup: Any) -> Any:
    """The address that `lookup()` returns. What it raises, Ctrl-C too, reaches the caller."""
    python = context.get_python_api(builder)
    lock = python.gil_ensure()
    number = python.call_function_objargs(python.unserialize(python.serialize_object(lookup)), ())
    with builder.if_then(cgutils.is_null(builder, number), likely=False):
        python.gil_release(lock)
        context.call_conv.return_exc(builder)
    address = python.long_as_voidptr(number)
    python.gil_release(lock)
    return address
