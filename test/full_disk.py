"""Makes writes fail part-way, as on a full disk."""

import contextlib
import resource
import sys

import pytest


@contextlib.contextmanager
def files_up_to(size):
    """In this process, and in those that it starts meanwhile."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.MonkeyPatch.context() as patch:
        # Python would keep a .pyc that was cut short, and fail on it ever after.
        patch.setattr(sys, "dont_write_bytecode", True)
        patch.setenv("PYTHONDONTWRITEBYTECODE", "1")
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)
