"""A stream's share, weight and latency class."""

import ctypes
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ._handles import StreamLike, handle_of
from ._library import RawStreamInfo, call

LatencyClass: TypeAlias = Literal["default", "throughput", "latency"]
# In the order of `elastic_class`.
CLASSES: tuple[LatencyClass, ...] = ("default", "throughput", "latency")


class ShareMissedWarning(RuntimeWarning):
    """Some launches could not be held to their stream's share, and ran as the program launched them."""


@dataclass(frozen=True)
class StreamInfo:
    """0 is no share or no weight. `misses` counts launches not held to the share, and `reason` is the last one's."""

    share: float
    weight: float
    latency_class: LatencyClass
    misses: int
    reason: str


def describe(stream: StreamLike) -> StreamInfo:
    """What has been set for the stream, and how many of its launches missed their share."""
    raw = RawStreamInfo(struct_size=ctypes.sizeof(RawStreamInfo))
    call("elastic_stream_describe", handle_of(stream), ctypes.byref(raw))
    reason = (raw.reason or b"").decode(errors="replace")
    return StreamInfo(raw.share, raw.weight, CLASSES[raw.latency_class], raw.misses, reason)


def set_share(stream: StreamLike, fraction: float) -> None:
    """Holds the launches that follow to a part of the GPU; 0 lifts it. `describe` tells of those that could not be."""
    if not 0 <= fraction <= 1:
        raise ValueError(f"a share is from 0 to 1, not {fraction}")
    call("elastic_stream_set_share", handle_of(stream), ctypes.c_double(fraction))


def set_weight(stream: StreamLike, weight: float) -> None:
    """Tells the scheduler how much the stream's speed counts; 0 lifts it."""
    if not 0 <= weight < float("inf"):
        raise ValueError(f"a weight is a finite number from 0 up, not {weight}")
    call("elastic_stream_set_weight", handle_of(stream), ctypes.c_double(weight))


def set_class(stream: StreamLike, latency_class: LatencyClass) -> None:
    """Other streams leave room for one of the class "latency". "default" follows the stream's CUDA priority."""
    if latency_class not in CLASSES:
        raise ValueError(f"a latency class is one of {', '.join(CLASSES)}, not {latency_class!r}")
    call("elastic_stream_set_class", handle_of(stream), CLASSES.index(latency_class))


def set_latency(stream: StreamLike, milliseconds: float) -> None:
    """The p99 that a latency stream's requests need. Other work pauses only as far as that takes; 0 lifts it."""
    if not 0 <= milliseconds < float("inf"):
        raise ValueError(f"a latency is a finite number of milliseconds from 0 up, not {milliseconds}")
    call("elastic_stream_set_latency", handle_of(stream), ctypes.c_double(milliseconds))


@contextmanager
def share(stream: StreamLike, fraction: float) -> Iterator[None]:
    """Holds what the block launches in the stream to a part of the GPU, and then restores the earlier share.

    It neither makes the stream current nor waits for it. It warns if any launch could not be held.
    """
    if not 0 < fraction <= 1:
        raise ValueError(f"a share is above 0 and at most 1, not {fraction}")
    before = describe(stream)
    set_share(stream, fraction)
    try:
        yield
    finally:
        after = describe(stream)
        set_share(stream, before.share)
        if missed := after.misses - before.misses:
            message = f"{missed} of the launches could not be held to a share of {fraction:g}: {after.reason}"
            # Past this generator and contextlib, to the `with` statement.
            warnings.warn(message, ShareMissedWarning, stacklevel=3)
