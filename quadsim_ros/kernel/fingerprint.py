"""A digest of everything that goes into an entry's machine code, and of nothing else.

It covers the bytecode of every function that the entry reaches, the values of the globals and
closure cells that they name, and the layouts in its annotations. It leaves out comments, the words
of docstrings, line numbers and paths, and is the same in every process.
"""

import hashlib
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any, get_args

import numpy as np

_PLAIN = {type(None), type(...), bool, int, float, complex, str, bytes, range, slice}
_LIBRARIES = ("builtins", "math", "numpy")  # their versions stand for their code


def digest(*parts: Any) -> str:
    """32 hex digits for values whose `repr` is the same in every process."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def fingerprint(function: Any) -> str:
    """The digest of an entry. A value that it cannot describe is a TypeError, never left out."""
    seen: dict[Any, int] = {}
    return digest(_describe(function, seen), _describe([*_layouts_in(function)], seen))


def _describe(value: Any, seen: dict[Any, int]) -> Any:
    """Plain data that differs whenever Numba could compile the value differently."""
    if type(value) in _PLAIN:
        return value
    if type(value) in (tuple, list):
        return [item if type(item) in _PLAIN else _describe(item, seen) for item in value]
    function = getattr(value, "__wrapped__", value)
    if isinstance(function, FunctionType) and (function in seen or not _is_from_library(value)):
        return (seen[function],) if function in seen else _describe_function(function, seen)
    if isinstance(value, tuple):
        return _describe(type(value), seen), _describe([*value], seen)
    if isinstance(value, frozenset):
        return "set", sorted(repr(_describe(item, seen)) for item in value)
    if isinstance(value, np.dtype):
        return value.descr, value.isalignedstruct
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        return _describe(value.dtype, seen), value.shape, value.strides, value.tobytes()
    if isinstance(value, CodeType):
        parameters = value.co_varnames[: value.co_argcount + value.co_kwonlyargcount]
        code = value.co_code, getattr(value, "co_exceptiontable", b""), value.co_flags
        return code, parameters, value.co_names, _describe(value.co_consts, seen)
    if isinstance(value, np.ufunc) or _is_from_library(value):
        return getattr(value, "__module__", None), value.__name__
    if isinstance(value, type) and hasattr(value, "_fields"):
        defaults = _describe([*vars(value).get("_field_defaults", {}).items()], seen)
        return value.__module__, value.__qualname__, value._fields, defaults
    raise TypeError(f"a kernel names {value!r:.80}, in which the compile cache cannot see a change")


def _describe_function(function: FunctionType, seen: dict[Any, int]) -> Any:
    seen[function], code = len(seen), function.__code__
    if code.co_consts and isinstance(code.co_consts[0], str) and function.__doc__:
        code = code.replace(co_consts=(None, *code.co_consts[1:]))
    names, defaults = sorted(set(_names_in(code))), function.__kwdefaults__ or {}
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    given = [function.__globals__[name] for name in names if name in function.__globals__]
    used = [_as_used(value, names) for value in (*cells, *given)]
    parts = [code, function.__defaults__, [*defaults.items()], used]
    options = getattr(function, "compile_options", None)
    return function.__module__, function.__qualname__, options, _describe(parts, seen)


def _names_in(code: CodeType) -> Iterator[str]:
    """Attributes as well as globals: telling them apart would take far longer."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _as_used(value: Any, names: list[str]) -> Any:
    """A module of ours stands for those of its members that the code names."""
    if not isinstance(value, ModuleType) or _is_from_library(value):
        return value
    return [(name, _as_used(getattr(value, name), names)) for name in names if hasattr(value, name)]


def _is_from_library(value: Any) -> bool:
    home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return hasattr(value, "__name__") and str(home).partition(".")[0] in _LIBRARIES


def _layouts_in(annotated: Any) -> Iterator[Any]:
    """The layouts and NamedTuples that a signature or an annotation leads to."""
    is_named_tuple = isinstance(annotated, type) and hasattr(annotated, "_fields")
    if is_named_tuple or isinstance(annotated, np.dtype):
        yield annotated
    has_parts = is_named_tuple or isinstance(annotated, FunctionType)
    parts = getattr(annotated, "__annotations__", {}).values() if has_parts else get_args(annotated)
    for part in parts:
        yield from _layouts_in(part)
