"""The shares of a run's input, from its totals. The terminal, the report and the findings all use these."""

import math
from collections.abc import Mapping
from typing import Any

KEPT = "kept"
_UNLISTED = {
    "untranscribed_seconds": "no text, so not in the lists",
    "waiting_seconds": "in doubt, so not in the lists",
}


def failed_share(totals: Mapping[str, Any]) -> float:
    """The recordings that could not be read, over all recordings."""
    lost = totals.get("lost_recordings", totals.get("failed", 0))
    return float(lost / max(1, totals.get("ok", 0) + totals.get("dropped", 0) + lost))


def input_seconds(totals: Mapping[str, Any]) -> dict[str, float]:
    """The seconds of all of the input, by what became of them. `kept` is what the trainer gets."""
    seconds = {KEPT: totals["kept_seconds"]}
    for key, fate in _UNLISTED.items():
        if unlisted := totals.get(key):
            # Clips can overlap or be padded, so their time is scaled to the input's.
            seconds[fate] = totals["kept_seconds"] * unlisted / totals["clip_seconds"]
            seconds[KEPT] = max(0, round(seconds[KEPT] - seconds[fate], 3))
    seconds |= totals["unused_seconds"]
    for reason, estimate in totals.get("estimated_seconds", {}).items():
        seconds[f"{reason} (estimated)"] = estimate
    return seconds


def percents(seconds: Mapping[str, float]) -> dict[str, int]:
    """Each share, rounded down, so that 100 means all."""
    whole = sum(seconds.values()) or 1
    return {fate: math.floor(100 * part / whole + 1e-6) for fate, part in seconds.items()}
