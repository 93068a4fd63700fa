"""The HTML of the player's controls."""

from collections.abc import Mapping

from quadsim_ros.deck import palette
from quadsim_ros.events import INFO, WARNING

_KEYS = "space: play · ← →: step · shift ← →: jump · [ ]: speed · Home, End"
_MARK_COLOURS = {INFO: palette.FAINT, WARNING: palette.CAUTION}
_PANEL = "div:has(>div>[data-player=clock])"
# The time line takes the labels' room, and its box is wide enough for an hour.
STYLE = (
    f"<style>{_PANEL} div:has(>p>label){{display:none}}"
    f"{_PANEL} .mantine-NumberInput-root{{width:4.6rem!important}}</style>"
)


def clock(time: float, end: float, playing: bool, speed: float) -> str:
    """The line above the time line: the time and the end in s, the state, and the keys."""
    return (
        '<div data-player="clock" style="display:flex;justify-content:space-between;gap:12px;'
        'align-items:baseline;padding:0 12px 4px;font-size:13px;font-variant-numeric:tabular-nums">'
        '<span style="white-space:nowrap">'
        f'<b style="font-size:16px" data-player="time">{time:.3f}</b> of {end:.3f} s &nbsp; '
        f'<span data-player="state">{"playing" if playing else "paused"}</span>'
        f' at <b data-player="speed">{speed:g}x</b></span>'
        f'<span style="color:{palette.FAINT};font-size:11px">{_KEYS}</span></div>'
    )


def marks(levels: Mapping[float, int]) -> str:
    """A stroke over the time line at each share of it, in the colour of its level."""
    strokes = ",".join(
        f"linear-gradient({_MARK_COLOURS.get(level, palette.ALARM)} 0 0) {share:.1%}/2px no-repeat"
        for share, level in levels.items()
        if 0 <= share <= 1
    )
    return (
        f"<style>{_PANEL} .mantine-Slider-trackContainer::before{{content:'';position:absolute;"
        f"inset:-5px 0 auto;height:7px;background:{strokes or 'none'}}}</style>"
    )
