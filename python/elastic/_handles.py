"""Turns the stream objects of GPU libraries into CUDA's handles."""

import ctypes
from typing import Protocol, TypeAlias


class ProtocolStream(Protocol):
    def __cuda_stream__(self) -> tuple[int, int]: ...


class TorchStream(Protocol):
    @property
    def cuda_stream(self) -> int: ...


class CupyStream(Protocol):
    @property
    def ptr(self) -> int: ...


StreamLike: TypeAlias = ProtocolStream | TorchStream | CupyStream | int


def address_in(stream: object) -> object:
    if hasattr(stream, "__cuda_stream__"):
        described = stream.__cuda_stream__
        # The protocol's first draft had an attribute.
        version, address = described() if callable(described) else described
        if version != 0:
            raise TypeError(f"version {version} of __cuda_stream__ is not known")
        return address
    if hasattr(stream, "cuda_stream"):
        return stream.cuda_stream
    # CuPy's events and memory have a `ptr` too, and the driver would crash on them.
    if hasattr(stream, "ptr") and hasattr(stream, "wait_event"):
        return stream.ptr
    return stream


def handle_of(stream: StreamLike) -> ctypes.c_void_p:
    address = address_in(stream)
    if not isinstance(address, int) or isinstance(address, bool):
        raise TypeError(
            "a stream is a PyTorch or CuPy stream, an object with __cuda_stream__, or a handle as an integer, "
            f"not {type(stream).__name__}"
        )
    if not 0 <= address < 1 << 64:
        raise ValueError(f"{address} is not the handle of a stream")
    return ctypes.c_void_p(address)
