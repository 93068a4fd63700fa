"""A lesson's explanation and its checks, as HTML."""

import math
from collections.abc import Sequence
from html import escape

from quadsim_ros.analysis.verification.check import Check
from quadsim_ros.deck import palette
from quadsim_ros.deck.lessons.texts import Text

_BOX = "padding:2px 12px 8px;font-size:13px;line-height:1.45"


def explanation(text: Text) -> str:
    """A lesson's idea, formula and experiment, as HTML."""
    return (
        f'<div style="{_BOX}">{escape(text.idea)}'
        '<div style="margin:8px 0;padding:6px;border-radius:4px;background:#ffffff0d;'
        f'text-align:center;font-size:14px;white-space:pre-wrap">{escape(text.formula)}</div>'
        f'<b style="color:{palette.CURVES[0]}">Try it.</b> {escape(text.experiment)}</div>'
    )


def check_list(checks: Sequence[Check]) -> str:
    """The checks with their verdicts and a tally, as HTML."""
    held = [check for check in checks if not check.exemption]
    passed, exempt = sum(check.passed for check in held), len(checks) - len(held)
    tally = f"{passed} of {len(held)} pass"
    if exempt:
        tally += f", {exempt} {'does' if exempt == 1 else 'do'} not apply"
    colour = palette.GOOD if passed == len(held) else palette.ALARM
    return (
        f'<div style="{_BOX};font-variant-numeric:tabular-nums">'
        '<div style="display:flex;justify-content:space-between;padding-bottom:4px"><b>Checks</b>'
        f'<b style="color:{colour}" data-lesson="tally">{tally}</b></div>'
        f"{''.join(map(_row, checks))}</div>"
    )


def _row(check: Check) -> str:
    limit = "must be " + check.limit.removeprefix("= ").replace("<=", "≤").replace("+-", "±")
    if check.exemption:
        verdict, mark, colour = "exempt", "○", palette.FAINT
        limit = f"does not apply: {check.exemption}"
    elif check.passed:
        verdict, mark, colour = "pass", "✓", palette.GOOD
    else:
        verdict, mark, colour = "fail", "✗", palette.ALARM
    measured = "none" if math.isnan(check.measured) else f"{check.measured:.8g}"
    return (
        f'<div data-check="{escape(check.name)}" data-verdict="{verdict}" style="display:grid;'
        'grid-template-columns:18px 1fr auto;padding:3px 0;border-top:1px solid #ffffff12">'
        f'<b style="color:{colour}" title="{verdict}">{mark}</b><span>{escape(check.name)}</span>'
        f'<output>{measured}</output><span style="grid-column:2/4;text-align:right;font-size:11px;'
        f'color:{palette.FAINT}">{escape(limit)}</span></div>'
    )
