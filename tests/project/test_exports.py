"""The library is loaded into other people's processes: it must show them only its hooks, and need only glibc."""

import os
import re
import subprocess
import unittest

LIBC = "dlsym|exit|_exit|_Exit|sigaction|(bsd_|sysv_|__sysv_)?signal"
EXPORT = re.compile(
    LIBC + r"|InitializeInjectionNvtx2|__asan_default_options|(cu|nvml|nvrtc|nvJitLink|__nvJitLink)[A-Z]\w*|elastic_\w+"
)
GLIBC = re.compile(r"(libc|libm|libdl|libpthread|librt|ld-linux[\w-]*)\.so\.\d")


def inspect_library(*command: str) -> str:
    environment = os.environ | {"LC_ALL": "C"}
    return subprocess.check_output([*command, os.environ["LIBRARY_UNDER_TEST"]], text=True, env=environment)


def dynamic_symbols(which: str) -> set[str]:
    rows = [line.split() for line in inspect_library("nm", "--dynamic", "--portability", which).splitlines()]
    # The names of symbol versions are listed too, as absolute symbols.
    return {row[0].partition("@")[0] for row in rows if row[1] != "A"}


class ExportsTest(unittest.TestCase):
    def test_only_hooks_and_the_public_functions_are_exported(self) -> None:
        self.assertEqual({name for name in dynamic_symbols("--defined-only") if not EXPORT.fullmatch(name)}, set())

    def test_every_route_to_the_driver_is_hooked(self) -> None:
        routes = {"dlsym", "cuGetProcAddress", "cuGetProcAddress_v2", "cuLaunchKernel", "cuLaunchKernelEx"}
        self.assertEqual(routes - dynamic_symbols("--defined-only"), set())

    def test_only_glibc_is_needed(self) -> None:
        needed = re.findall(r"\(NEEDED\).*\[(.*)\]", inspect_library("readelf", "--dynamic"))
        self.assertIn("libc.so.6", needed)
        self.assertEqual([name for name in needed if not GLIBC.fullmatch(name)], [])

    def test_nothing_of_cuda_is_left_for_the_loader_to_find(self) -> None:
        undefined = dynamic_symbols("--undefined-only")
        self.assertEqual({name for name in undefined if re.match(r"_*(cu|cuda|cupti|nv[a-z]*)[A-Z]", name)}, set())
