"""Finds a ROS domain that nothing on this computer uses."""

import os
import socket

_DOMAINS = 89  # from 1: clear of the default, and of Linux's ephemeral ports
# Offsets into the 250 UDP ports of a DDS domain: where its first participant listens, and one
# that none will.
_FIRST_PARTICIPANT, _UNUSED = 10, 249
_next = os.getpid()  # so that a domain that has just been left is the last to be taken again


def claim_domain() -> tuple[int, socket.socket]:
    """The domain is the caller's until it closes the socket, or ends."""
    global _next
    for _ in range(_DOMAINS):
        _next += 1
        domain = 1 + _next % _DOMAINS
        if probe := _bound(domain, _FIRST_PARTICIPANT):
            probe.close()
            if lock := _bound(domain, _UNUSED):
                return domain, lock
    raise RuntimeError(f"ROS domains 1 to {_DOMAINS} are all in use")


def _bound(domain: int, offset: int) -> socket.socket | None:
    held = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    try:
        held.bind(("127.0.0.1", 7400 + 250 * domain + offset))
    except OSError:
        held.close()
        return None
    return held
