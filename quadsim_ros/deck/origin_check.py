"""Keeps other web sites out.

A browser lets any page open a WebSocket to loopback, and only tells the server which page asks.
A page of another site could also show ours in a frame, and lead a person to click in it.
"""

import contextlib
import ipaddress
from collections.abc import Callable, Iterator
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import websockets.asyncio.server

_NO_FRAMING = {"Content-Security-Policy": "frame-ancestors 'self'", "X-Frame-Options": "SAMEORIGIN"}


def is_own_page(origin: str | None, asked_for: str, bound_to: str) -> bool:
    """Whether a request may be served, by its Origin and Host. Only a browser sends an Origin."""
    try:
        page = urlsplit(origin or f"//{asked_for}").netloc
        name = urlsplit(f"//{asked_for}").hostname
    except ValueError:
        return False
    # A site can make its own name lead to loopback, and its pages would then count as ours.
    named_rightly = not _is_loopback(bound_to) or _is_loopback(name or "")
    return named_rightly and page.lower() == asked_for.lower()


@contextlib.contextmanager
def guarding_new_servers(bound_to: str, on_page_request: Callable[[], None]) -> Iterator[None]:
    """Give the origin check to each server that is started within the block.

    viser has no such option, so the check joins the arguments that it gives to websockets.
    """
    serve = websockets.asyncio.server.serve

    def guarded(*arguments: Any, process_request: Any, **options: Any) -> Any:
        def check(connection: Any, request: Any) -> Any:
            headers = request.headers
            if not is_own_page(headers.get("Origin"), headers.get("Host", ""), bound_to):
                advice = "Open the deck at its own address.\n"
                return connection.respond(HTTPStatus.FORBIDDEN, advice)
            if response := process_request(connection, request):  # None lets a WebSocket open
                response.headers.update(_NO_FRAMING)
                if request.path.partition("?")[0] == "/":
                    on_page_request()
            return response

        return serve(*arguments, process_request=check, **options)

    vars(websockets.asyncio.server)["serve"] = guarded
    try:
        yield
    finally:
        vars(websockets.asyncio.server)["serve"] = serve


def _is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"
