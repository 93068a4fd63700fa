"""A flight's summary in words, for a terminal and for a notebook."""

from typing import Any

_SHOWN_EVENTS = ("off_track", "oscillation", "mission_error", "firmware_lost")


def summary_rows(summary: dict[str, Any]) -> list[tuple[str, str]]:
    """A label and a text for each figure of `Result.summary`, but for the outcome and the hash."""
    rows = []
    took = "{sim_time:.2f} s in {wall_time:.3g} s, {real_time_factor:,.1f}x real time"
    flown = "{distance_flown:.2f} m, tilted up to {max_tilt_deg:.1f} deg"
    rows.append(("time", took.format(**summary)))
    rows.append(("flown", flown.format(**summary)))
    x, y, z = (round(value, 2) + 0 for value in summary["final_position"])
    rows.append(("ended at", f"{x:.2f}, {y:.2f}, {z:.2f} m"))
    if summary["tracking_rms"] is not None:
        rms, worst = summary["tracking_rms"] * 100, summary["tracking_max"] * 100
        rows.append(("tracking", f"{rms:.2f} cm RMS, {worst:.2f} cm at worst"))
    if unscored := summary["unscored_time"]:
        reason = "not in the air under a setpoint of the mission"
        rows.append(("not scored", f"{unscored:.2f} s of the flight: {reason}"))
    for kind in _SHOWN_EVENTS:
        if found := [event for event in summary["events"] if event["kind"] == kind]:
            first = "at {time:.1f} s, {detail}".format(**found[0])
            more = f" (and {len(found) - 1} more)" * (len(found) > 1)
            rows.append((kind.replace("_", " "), first + more))
    if summary["touchdown_speed"] is not None:
        rows.append(("touchdown", f"{summary['touchdown_speed']:.2f} m/s"))
    if summary["energy_wh"]:
        left = summary["battery_charge"]
        rows.append(("energy", f"{summary['energy_wh']:.3g} Wh, {left:.0%} of the charge left"))
    for each in summary.get("vehicles", ()):
        rms = "" if each["tracking_rms"] is None else f", {each['tracking_rms'] * 100:.2f} cm RMS"
        rows.append((each["name"], f"{each['outcome']} after {each['sim_time']:.2f} s{rms}"))
    return rows
