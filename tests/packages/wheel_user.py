"""Uses the module on the fake driver. Its argument names a scenario, which prints facts as lines of JSON."""

import ctypes
import dataclasses
import json
import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import elastic

driver = ctypes.CDLL("libcuda.so.1")


def call(function: str, *arguments: object) -> None:
    if status := driver[function](*arguments):
        sys.exit(f"{function} gave {status}")


def created(function: str, *arguments: object) -> ctypes.c_void_p:
    handle = ctypes.c_void_p()
    call(function, ctypes.byref(handle), *arguments)
    return handle


def launch(image: str = "kernels.ptx") -> None:
    module = created("cuModuleLoadData", (Path(sys.argv[2]) / image).read_bytes())
    function = created("cuModuleGetFunction", module, b"plain")
    zero = ctypes.c_uint64()
    arguments = (ctypes.c_void_p * 4)(*[ctypes.addressof(zero)] * 4)
    call("cuLaunchKernel", function, 4096, 1, 1, 256, 1, 1, 0, ctypes.c_void_p(stream), arguments, None)
    call("cuStreamSynchronize", ctypes.c_void_p(stream))


def tell(**fact: object) -> None:
    print(json.dumps(fact))


def refusal(request: Callable[[], object]) -> str | None:
    try:
        request()
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return None


def share_within(handle: Any, fraction: float) -> float:
    with elastic.share(handle, fraction):
        return elastic.describe(stream).share


def holds() -> None:
    with elastic.share(stream, 0.25):
        launch()
    launch()


def nests() -> None:
    with elastic.share(stream, 0.5):
        tell(inner=share_within(stream, 0.25))
        try:
            with elastic.share(stream, 0.75):
                raise KeyError
        except KeyError:
            tell(outer=elastic.describe(stream).share)
    tell(after=elastic.describe(stream).share)


def kinds_of_stream() -> None:
    tell(torch=share_within(SimpleNamespace(cuda_stream=stream), 0.25))
    tell(cupy=share_within(SimpleNamespace(ptr=stream, wait_event=None), 0.25))
    tell(protocol=share_within(SimpleNamespace(__cuda_stream__=lambda: (0, stream)), 0.25))


def misses() -> None:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        with elastic.share(stream, 0.25):
            launch("kernels.cubin")
        share_within(stream, 0.5)
    tell(warnings=[[each.category.__name__, Path(each.filename).name, str(each.message)] for each in caught])


def settings() -> None:
    elastic.set_weight(stream, 3)
    elastic.set_latency(stream, 4.5)
    elastic.set_class(stream, "latency")
    tell(stream=dataclasses.asdict(elastic.describe(stream)))
    tell(version=elastic.library_version())


def bad_input() -> None:
    for name, handle, fraction in (
        ("text", "stream", 0.5),
        ("pointer", SimpleNamespace(ptr=stream), 0.5),
        ("negative", -1, 0.5),
        ("zero", stream, 0),
        ("percent", stream, 25),
        ("nan", stream, float("nan")),
    ):
        tell(**{name: refusal(partial(share_within, handle, fraction))})
    tell(weight=refusal(lambda: elastic.set_weight(stream, -1)))
    tell(latency=refusal(lambda: elastic.set_class(stream, "fast")))  # type: ignore[arg-type]


def asks() -> None:
    tell(preloaded=elastic.is_preloaded())
    tell(refusal=refusal(partial(share_within, stream, 0.25)))


def opens_a_copy() -> None:
    ctypes.CDLL(str(elastic.library_path()), ctypes.RTLD_GLOBAL)
    asks()


call("cuInit", 0)
call("cuCtxSetCurrent", created("cuDevicePrimaryCtxRetain", 0))
stream = created("cuStreamCreate", 1).value or 0
globals()[sys.argv[1]]()
