"""Launches generated kernels through the driver, and prints a line of JSON with the bits that each one computed."""

import argparse
import ctypes
import hashlib
import json
import random
from collections.abc import Callable
from ctypes import byref, c_double, c_float, c_int, c_size_t, c_uint64, c_void_p
from functools import partial
from pathlib import Path

from generate import RESULTS, THREADS, name_of

STEPS = (2, 7)  # Each kernel is launched with both: an unrolled loop then runs its remainder alone, and with its body.
THREAD_BYTES = 2 * RESULTS * 8
SAMPLE_STRIDE = 331  # threads; a prime, so that the samples take every branch
SM_COUNT, COMPUTE_MAJOR, COMPUTE_MINOR = 16, 75, 76
NON_BLOCKING = 1


class Driver:
    def __init__(self) -> None:
        self.library = ctypes.CDLL("libcuda.so.1")
        self.call("cuInit", 0)

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.library, name)(*arguments):
            raise RuntimeError(f"{name} failed with error {status}")

    def make(self, name: str, *arguments: object) -> c_void_p:
        handle = c_void_p()
        self.call(name, byref(handle), *arguments)
        return handle

    def attribute(self, which: int) -> int:
        value = c_int()
        self.call("cuDeviceGetAttribute", byref(value), which, 0)
        return value.value

    def architecture(self) -> int:
        return 10 * self.attribute(COMPUTE_MAJOR) + self.attribute(COMPUTE_MINOR)


def seeds_of(module: Path) -> range:
    first, end = module.stem.split("-")[-2:]
    return range(int(first), int(end))


class Launcher:
    def __init__(self, most_kernels: int) -> None:
        self.driver = driver = Driver()
        driver.call("cuCtxSetCurrent", driver.make("cuDevicePrimaryCtxRetain", 0))
        self.stream = driver.make("cuStreamCreate", NON_BLOCKING)
        # A graph of smaller kernels is left alone.
        self.blocks = driver.attribute(SM_COUNT) + 1
        self.launch_bytes = self.blocks * THREADS * THREAD_BYTES
        self.kernel_bytes = len(STEPS) * self.launch_bytes
        self.results = bytearray(most_kernels * self.kernel_bytes)
        self.output = driver.make("cuMemAlloc_v2", c_size_t(len(self.results)))

        numbers = random.Random(0)
        count = self.blocks * THREADS * RESULTS
        values = (c_float * count)(*(numbers.uniform(-1.5, 1.5) for _ in range(count)))
        self.input = driver.make("cuMemAlloc_v2", c_size_t(ctypes.sizeof(values)))
        driver.call("cuMemcpyHtoD_v2", self.input, values, c_size_t(ctypes.sizeof(values)))

    def load(self, module: Path) -> list[c_void_p]:
        if module.suffix == ".so":
            function_of = ctypes.CDLL(str(module)).function_of
            function_of.restype = c_void_p
            return [c_void_p(function_of(index)) for index in range(len(seeds_of(module)))]
        handle = self.driver.make("cuModuleLoadData", module.read_bytes())
        return [self.driver.make("cuModuleGetFunction", handle, name_of(seed).encode()) for seed in seeds_of(module)]

    def launch(self, functions: list[c_void_p]) -> None:
        output = self.output.value or 0
        for function in functions:
            for steps in STEPS:
                values = (self.input, c_uint64(output), c_float(0.7331), c_double(-1.1873), c_int(steps))
                pointers = (c_void_p * len(values))(*map(ctypes.addressof, values))
                shape = (self.blocks, 1, 1, THREADS, 1, 1, 0)
                self.driver.call("cuLaunchKernel", function, *shape, self.stream, pointers, None)
                output += self.launch_bytes

    def replay(self, functions: list[c_void_p]) -> None:
        graph = c_void_p()
        self.driver.call("cuStreamBeginCapture_v2", self.stream, 0)
        self.launch(functions)
        self.driver.call("cuStreamEndCapture", self.stream, byref(graph))
        executable = self.driver.make("cuGraphInstantiateWithFlags", graph, c_uint64(0))
        self.driver.call("cuGraphLaunch", executable, self.stream)

    def print_bits(self, seeds: range, mode: str, queue: Callable[[], None]) -> None:
        size = len(self.results)
        self.driver.call("cuMemsetD8_v2", self.output, 0, c_size_t(size))
        self.driver.call("cuCtxSynchronize")
        queue()
        self.driver.call("cuCtxSynchronize")
        host = (ctypes.c_char * size).from_buffer(self.results)
        self.driver.call("cuMemcpyDtoH_v2", host, self.output, c_size_t(size))
        for index, seed in enumerate(seeds):
            bits = memoryview(self.results)[index * self.kernel_bytes : (index + 1) * self.kernel_bytes]
            starts = range(0, len(bits), SAMPLE_STRIDE * THREAD_BYTES)
            samples = "".join(bits[start : start + THREAD_BYTES].hex() for start in starts)
            digest = hashlib.sha1(bits).hexdigest()
            print(json.dumps({"seed": seed, "mode": mode, "digest": digest, "samples": samples}), flush=True)

    def run(self, module: Path, modes: list[str]) -> None:
        functions = self.load(module)
        for mode in modes:
            queue = self.replay if mode == "graph" else self.launch
            self.print_bits(seeds_of(module), mode, partial(queue, functions))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", type=Path, nargs="+", help="each named NAME-FIRST_SEED-END_SEED")
    parser.add_argument("--modes", nargs="+", required=True, help="a label for each pass; `graph` replays a capture")
    args = parser.parse_args()
    launcher = Launcher(max(len(seeds_of(module)) for module in args.modules))
    for module in args.modules:
        launcher.run(module, args.modes)


if __name__ == "__main__":
    main()
