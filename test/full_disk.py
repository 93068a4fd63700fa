"""Makes writes fail part-way, as on a full disk."""

import contextlib
import resource


@contextlib.contextmanager
def files_up_to(size):
    """In this process, and in those that it starts meanwhile."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
