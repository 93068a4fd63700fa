"""Tells the person who asked why nothing was done, and what to do."""

import viser

_BUTTONS = {
    "call mission/resume": 'press "Back to the programme"',
    "call sim/reset": "press Reset",
}
_SHOWN_FOR = 10  # s


def with_buttons(reason: str) -> str:
    """A node's advice, with the services that it names replaced by the page's buttons."""
    for service, button in _BUTTONS.items():
        reason = reason.replace(service, button)
    return reason


def show_refusal(client: viser.ClientHandle, title: str, reason: str) -> None:
    """Show one browser a notification that its request was refused, and why."""
    advice = with_buttons(reason)
    client.add_notification(f"{title}: refused", advice, color="red", auto_close_seconds=_SHOWN_FOR)
