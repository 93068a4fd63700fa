"""Looks into whatever can be called that the user hands over: a function, a partial, an object."""

import functools
import inspect
from types import CodeType
from typing import Any


def unwrapped(given: Any) -> Any:
    """What a functools.partial calls; anything else as it is."""
    return unwrapped(given.func) if isinstance(given, functools.partial) else given


def name_of(given: Any) -> str:
    """The name of a function or a class, or that of an object's class."""
    inner = unwrapped(given)
    return getattr(inner, "__name__", type(inner).__name__)


def code_of(given: Any) -> CodeType | None:
    """The Python code that a call runs first. Compiled code has none."""
    inner = unwrapped(given)
    method = inspect.getattr_static(type(inner), "__call__", None)
    return getattr(inner, "__code__", getattr(method, "__code__", None))


def takes(function: Any, /, *arguments: Any, **keywords: Any) -> bool:
    """Whether its signature allows that call."""
    try:
        inspect.signature(function).bind(*arguments, **keywords)
    except TypeError:
        return False
    except ValueError:  # compiled code may have no signature
        pass
    return True
