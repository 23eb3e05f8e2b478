"""Reports whose right answers are known."""

from typing import Any

Report = dict[str, Any]

MARKUP = (
    "</script><script>window.injected=1</script><img src=x onerror='window.injected=1'>"
    '<!--<script> &lt; "\\ {{figures}} é\u2028😀'
)
NO_PTX = "has no PTX for the code that this GPU runs"
KEEP_PTX = "If it is yours, keep its PTX with nvcc -arch=sm_90."
ALONE = "its stream was alone"
ADD_STREAM = "Launch independent work in a second stream."


def by_mode(native: float = 0, loop: float = 0) -> dict[str, float]:
    return {"native": native, "loop": loop, "slice": 0, "partition": 0, "priority": 0}


def kernel(name: str, launches: dict[str, float], seconds: dict[str, float] | None, reason: str = "") -> Report:
    remedy = {NO_PTX: KEEP_PTX, ALONE: ADD_STREAM}.get(reason, "")
    return {"name": name, "reason": reason, "remedy": remedy, "launches": launches, "gpu_seconds": seconds}


def stream(number: int, name: str, progress: float | None, of_each_sm: float | None) -> Report:
    share = {"mode": "loop", "first_sm": 0, "sms": 132, "of_each_sm": of_each_sm, "of_gpu": of_each_sm}
    return {
        "id": number,
        "gpu": 0,
        "name": name,
        "priority": 0,
        "launches": 500,
        "progress": progress,
        "share": share if of_each_sm else None,
        "outcome": None,
        "requests": None,
        "yielded_us": 0,
    }


def server_and_batch() -> list[Report]:
    requests = {"count": 1200, "p50_us": 2200, "p99_us": 2700, "target_us": 2000, "cause": "<too>\x1b slow"}
    return [stream(13, "", None, None) | {"requests": requests}, stream(14, "", None, None) | {"yielded_us": 1.5e6}]


def least() -> Report:
    """Only what every report has."""
    return {"version": 1, "kernels": [{"name": "_Z5scalePf", "reason": ALONE, "launches": by_mode(3)}]}


def status() -> Report:
    return {
        "version": 1,
        "policy": "auto",
        "process": {"pid": 4242, "rank": None, "command": ["./app", "--frames", "500"], "seconds": 4, "ended": False},
        "gpus": [{"name": "NVIDIA H100", "uuid": "GPU-0f3c", "architecture": "sm_90", "sms": 132}],
        "energy": {"joules": 1600.0, "seconds": 4.0, "energy_delay_product": 6400.0},
        "streams": [stream(13, "solver", 0.9, 0.75), stream(14, "", 0.8, 0.25)],
        "kernels": [],
        "timeline": None,
    }


def tenant(pid: int, job: str, rank: int | None = None) -> Report:
    report = status()
    report["process"].update(pid=pid, job=job, rank=rank)
    times = {"gpu_seconds": 1.25, "held_seconds": 2.5, "compute_limit": 0.25}
    memory = {"memory_bytes": 3 << 29, "most_memory_bytes": 2 << 30, "memory_limit_bytes": 10 << 30}
    report["usage"] = [{"uuid": "GPU-0f3c-77aa", **times, **memory}]
    return report


def two_streams() -> Report:
    """They take turns for a second, then share the GPU for three."""
    report = status()
    report["process"]["ended"] = True
    report["kernels"] = [
        kernel("never_timed", by_mode(9), None, NO_PTX),
        kernel("_Z5scalePf", by_mode(100, 300), by_mode(0.5, 3), ALONE),
        kernel("_Z4fillIfEvPT_", by_mode(0, 300), by_mode(0, 2.5)),
        kernel("closed_gemm", by_mode(50), by_mode(1), NO_PTX),
    ]
    report["timeline"] = {
        "spans": [
            [13, 1, "native", 0, 500000, 100],
            [13, 1, "loop", 1000000, 3000000, 300],
            [14, 3, "native", 0, 1000000, 50],
            [14, 2, "loop", 1000000, 2500000.5, 300],
            [14, -1, "native", 3500000.5, 499999.5, 1],
        ],
        "shares": [[13, 0, "native", 0, 0, 0], [13, 1e6, "loop", 0, 132, 0.75], [14, 1e6, "loop", 0, 132, 0.25]],
        "progress": [[13, 1e6, 0.5], [13, 1.5e6, 0.9], [14, 1e6, 0.5], [14, 1.5e6, 0.8]],
        "ranges": [[7, "inner", 0, 1e6], [7, "step", 0, 2e6], [7, "astride", 1.5e6, 1e6]],
        "decisions": [{"us": 1e6, "streams": [13, 14], "what": "settled on 75% | 25%", "why": "it won the search"}],
        "dropped": {"ranges": 0, "decisions": 0, "streams": 0},
    }
    return report


def named(text: str) -> Report:
    """Every name and sentence in it is `text`."""
    report = two_streams()
    report["policy"] = report["gpus"][0]["name"] = report["streams"][0]["name"] = text
    report["process"]["command"] = [text]
    report["process"]["job"] = text
    for each in report["kernels"]:
        each.update(name=text, reason=text, remedy=text)
    for row in report["timeline"]["ranges"]:
        row[1] = text
    report["timeline"]["decisions"][0].update(what=text, why=text)
    return report


def largest(streams: int = 100, kernels: int = 5000) -> Report:
    """At every limit of docs/reference/report.md, with a million launches."""
    report = two_streams()
    report["streams"] = [stream(number, f"worker {number}", 0.5, 0.25) for number in range(streams)]
    report["kernels"] = [
        kernel(f"k{number}_" + "long<name>" * 400, by_mode(100, 100), by_mode(number, 1), NO_PTX)
        for number in range(kernels)
    ]
    report["timeline"] = {
        "spans": [[at % streams, at % kernels, "loop", at * 500, 450 * streams, 50] for at in range(20000)],
        "shares": [[at % streams, at * 1000, "loop", 0, 132, (1 + at % 7) / 8 / streams] for at in range(10000)],
        "progress": [[at % streams, at * 2000, (3 + at % 7) / 10] for at in range(5000)],
        "ranges": [[at % 3, f"range {at} " + "r" * 200, at * 1000, 7000] for at in range(10000)],
        "decisions": [
            {"us": at * 5000, "streams": [1, 2], "what": f"trial {at}", "why": "a " * 50} for at in range(2000)
        ],
    }
    return report
