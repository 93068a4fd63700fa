"""The error for a request that is refused."""

import contextlib
from collections.abc import Iterator
from typing import Literal, TypeAlias

from quadsim_ros.errors import InputError

# The names of the result codes of simulation_interfaces, whether or not that is installed.
Code: TypeAlias = Literal[
    "RESULT_FEATURE_UNSUPPORTED",
    "RESULT_NOT_FOUND",
    "RESULT_INCORRECT_STATE",
    "RESULT_OPERATION_FAILED",
    "ALREADY_IN_TARGET_STATE",
    "STATE_TRANSITION_ERROR",
    "INCORRECT_TRANSITION",
    "ENTITIES_SPAWN_FAILED",
    "NAME_NOT_UNIQUE",
    "NAME_INVALID",
    "NAMESPACE_INVALID",
    "NO_RESOURCE",
    "UNSUPPORTED_FORMAT",
    "RESOURCE_PARSE_ERROR",
    "INVALID_POSE",
]


class RefusalError(InputError):
    """The message gives the cause. Nothing has changed."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code


@contextlib.contextmanager
def refused_as(code: Code) -> Iterator[None]:
    """Give that code to each ValueError of the block that has none."""
    try:
        yield
    except RefusalError:
        raise
    except ValueError as error:
        raise RefusalError(code, str(error)) from None
