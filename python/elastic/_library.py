"""The C interface of the copy of the library that is already in this process."""

import ctypes
import functools
import shlex
import sys

from ._paths import library_path


class ElasticError(RuntimeError):
    """The library refused a request. `status` is an `elastic_status` of elastic/elastic.h."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message, status)
        self.status = status

    def __str__(self) -> str:
        return str(self.args[0])


class NotPreloadedError(ElasticError):
    """The process was started without the library in LD_PRELOAD."""


NOT_INTERPOSED = 9


class RawStreamInfo(ctypes.Structure):
    _fields_ = (
        ("struct_size", ctypes.c_size_t),
        ("share", ctypes.c_double),
        ("weight", ctypes.c_double),
        ("latency_class", ctypes.c_int),
        ("misses", ctypes.c_uint64),
        ("reason", ctypes.c_char_p),
    )


@functools.cache
def preloaded() -> ctypes.CDLL | None:
    # A copy opened by its path would see none of the program's launches.
    process = ctypes.CDLL(None)
    if not hasattr(process, "elastic_is_preloaded") or not process.elastic_is_preloaded():
        return None
    process.elastic_version.restype = ctypes.c_char_p
    process.elastic_last_error.restype = ctypes.c_char_p
    return process


def is_preloaded() -> bool:
    """Whether the library sees this process's launches."""
    return preloaded() is not None


def library() -> ctypes.CDLL:
    if (process := preloaded()) is None:
        start = f"LD_PRELOAD={shlex.quote(str(library_path()))} {shlex.quote(sys.executable)}"
        raise NotPreloadedError(f"libelastic is not preloaded. Start Python like this: {start} ...", NOT_INTERPOSED)
    return process


def library_version() -> str:
    """The version of the preloaded library, which need not be this package's."""
    return str(library().elastic_version().decode())


def call(function: str, *arguments: object) -> None:
    if status := library()[function](*arguments):
        raise ElasticError(library().elastic_last_error().decode(errors="replace"), status)
