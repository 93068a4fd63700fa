"""A replay's events around the time shown, and buttons that go to them."""

import bisect
from html import escape

import viser

from quadsim_ros.analysis.report.flight import reset_events
from quadsim_ros.bags.recording import SAME_INSTANT
from quadsim_ros.deck import palette, readouts
from quadsim_ros.deck.player import Player
from quadsim_ros.deck.replay.loading import Replayed
from quadsim_ros.events import Event

_ROWS, _AHEAD = 7, 2


def events_of(replayed: Replayed) -> list[Event]:
    """A vehicle's events and resets in order, on the player's clock."""
    recording = replayed.recording
    events = sorted(reset_events(recording) + recording.events, key=lambda event: event.time)
    return [Event(e.time - replayed.origin, e.kind, e.detail, e.level) for e in events]


class EventList:
    """The panel of events. Set `events` to the selected vehicle's, in order of time."""

    def __init__(self, gui: viser.GuiApi, player: Player) -> None:
        self.events: list[Event] = []
        self._player = player
        buttons = gui.add_button_group("Go to event", ["Previous", "Next"])
        player.when(buttons.on_click, self._go)
        self._html = gui.add_html("")

    def show(self, time: float) -> None:
        """List the last events before `time` and, fainter, the next few."""
        past = bisect.bisect(self.events, time + SAME_INSTANT, key=lambda event: event.time)
        first = max(min(past + _AHEAD, len(self.events)) - _ROWS, 0)
        shown = enumerate(self.events[first : first + _ROWS], first)
        rows = "".join(_row(event, index < past) for index, event in shown)
        rows = rows or readouts.remark("The bag has no events.")
        self._html.content = f'<div style="padding-bottom:8px">{rows}</div>'

    def _go(self, way: str) -> None:
        player = self._player
        if way == "Next":
            targets = [e.time for e in self.events if e.time > player.time + SAME_INSTANT][:1]
        else:  # an event lies between two ticks, and is shown at the later
            earlier = player.tick_before(player.time)
            targets = [e.time for e in self.events if e.time <= earlier + SAME_INSTANT][-1:]
        if targets:
            player.stop_at(player.tick_from(targets[0]))


def _row(event: Event, past: bool) -> str:
    colour = readouts.text_colour(event.level)
    text = escape(f"{event.kind}: {event.detail}")
    return (
        f'<div data-event="{"past" if past else "ahead"}" title="{text}" style="display:flex;'
        f'gap:8px;padding:1px 12px;font-size:12px;opacity:{1 if past else 0.4}">'
        f'<span style="color:{palette.FAINT};flex:0 0 46px;text-align:right">{event.time:.2f}'
        f'</span><span style="color:{colour};overflow:hidden;white-space:nowrap;'
        f'text-overflow:ellipsis">{text}</span></div>'
    )
