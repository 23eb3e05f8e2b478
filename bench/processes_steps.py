"""Speeds from the moments at which a tenant's steps ended, which are in order."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

# A speed counts as regained once it holds for so long, and for so many steps.
STEADY_SECONDS = 0.02
STEADY_STEPS = 4


def steps_per_second(ends: Sequence[float], start: float, stop: float) -> float:
    """A tenant that is starved of even one step counts as having made one."""
    inside = ends[bisect_left(ends, start) : bisect_right(ends, stop)]
    if inside and inside[-1] - inside[0] >= (stop - start) / 2:
        return (len(inside) - 1) / (inside[-1] - inside[0])
    return max(len(inside), 1) / (stop - start)


def seconds_to_regain(ends: Sequence[float], speed: float, start: float, stop: float) -> float:
    """Until the end of the step after which it first holds that speed; the whole time if it never does."""
    for first in range(bisect_left(ends, start), len(ends)):
        last = max(bisect_left(ends, ends[first] + STEADY_SECONDS), first + STEADY_STEPS)
        if last >= len(ends) or ends[last] > stop:
            break
        if last - first >= speed * (ends[last] - ends[first]):
            return ends[first] - start
    return stop - start
