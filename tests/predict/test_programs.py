"""`elastic advise -- PROGRAM`, on OpenMP programs that are compiled here."""

import json
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any, ClassVar

from predict_case import BUILD, TRAIN, Completed, FolderTest, execute, write_json

PROGRAMS = Path(__file__).with_name("programs")
PORTS = TRAIN.parents[1] / "ports.py"
ITEMS = 3_000_000
ARRAY_BYTES = 8 * ITEMS
ON_DESCRIBED_CPUS = ("--device", "h100", "--device-cpus")


def line_of(function: str) -> int:
    lines = (PROGRAMS / "regions.c").read_text().splitlines()
    start = lines.index(f"REGION {function}(void) {{")
    return next(place for place in range(start, len(lines)) if "omp parallel" in lines[place]) + 1


class ProgramTest(FolderTest):
    compiler = "gcc"
    programs: ClassVar[Path]

    @classmethod
    def setUpClass(cls) -> None:
        if not shutil.which(cls.compiler):
            raise unittest.SkipTest(f"there is no {cls.compiler}")
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.programs = Path(folder.name)
        cls.compile("regions", "regions.c", "-O2", "-g")

    @classmethod
    def compile(cls, name: str, source: str, *flags: str, compiler: str = "") -> Path:
        command = [compiler or cls.compiler, "-fopenmp", PROGRAMS / source, *flags, "-lm", "-o", cls.programs / name]
        subprocess.run(list(map(str, command)), check=True, stderr=subprocess.DEVNULL)
        return cls.programs / name

    def advise(self, *command: object, options: tuple[object, ...] = ("--json",), threads: int = 2) -> Completed:
        elastic = ("env", "-C", self.folder, BUILD / "bin/elastic")
        return execute(*elastic, "advise", *options, "--", *command, OMP_NUM_THREADS=threads)

    def advice(self, case: str, *options: object, threads: int = 2) -> Any:
        result = self.advise(self.programs / "regions", case, options=("--json", *options), threads=threads)
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)

    def region(self, case: str, *options: object, threads: int = 2) -> Any:
        [region] = self.advice(case, *options, threads=threads)["regions"]
        return region

    def assert_near(self, features: Any, **expected: float) -> None:
        for name, value in expected.items():
            self.assertAlmostEqual(features[name], value, delta=0.1 * value, msg=name)


class GnuFeaturesTest(ProgramTest):
    def test_every_way_to_divide_a_loop_gives_its_iterations_work_and_data(self) -> None:
        for case in ("stream", "chunks", "dynamic", "constant_guided", "by_hand", "cancels"):
            for threads in (1, 5):
                with self.subTest(case, threads=threads):
                    region = self.region(case, threads=threads)
                    self.assertEqual(region["name"], f"{case} (regions.c:{line_of(case)})")
                    self.assertEqual(region["features"]["parallel_iterations"], ITEMS)
                    data = dict.fromkeys(("footprint_bytes", "transfer_bytes"), 3 * ARRAY_BYTES)
                    self.assert_near(region["features"], fp64_operations=2 * ITEMS, stored_bytes=ARRAY_BYTES, **data)

    def test_regions_of_other_shapes(self) -> None:
        for case, iterations in (("own_arrays", ITEMS), ("nested", 3000), ("sections", 3), ("tasks", 300)):
            with self.subTest(case):
                features = self.region(case)["features"]
                self.assertEqual(features["parallel_iterations"], iterations)
                self.assert_near(features, footprint_bytes=3 * ARRAY_BYTES)

    def test_what_is_written_before_it_is_read_is_no_input(self) -> None:
        self.assert_near(self.region("reads_own_results")["features"], transfer_bytes=3 * ARRAY_BYTES)

    def test_a_division_of_data_is_not_taken_for_the_loop(self) -> None:
        self.assertEqual(self.region("divisions")["features"]["parallel_iterations"], ITEMS / 100)

    def test_phases_past_the_sampled_ones_count(self) -> None:
        self.assert_near(self.region("sweeps")["features"], phases=100, fp64_operations=99 * ITEMS / 10)

    def test_calls_that_differ_give_their_mean(self) -> None:
        region = self.region("growing")
        self.assertEqual(region["calls"], 200)
        self.assertAlmostEqual(region["features"]["parallel_iterations"], 100_500, delta=20_000)

    def test_strides_and_reuse(self) -> None:
        stream, gather = (self.region(case)["features"] for case in ("stream", "gather"))
        self.assertGreater(stream["local_stride_64"], 0.95)
        self.assertLess(stream["global_stride_4096"], 0.8)
        self.assertLess(stream["scattered_loads"], ITEMS / 100)
        self.assertAlmostEqual(gather["reuse_32k"], 2 / 3 * 7 / 8, delta=0.05)
        self.assert_near(gather, local_stride_4096=2 / 3, scattered_loads=ITEMS, span_bits=24.5)

    def test_branches_on_data_cannot_be_foretold(self) -> None:
        self.assertGreater(self.region("stream")["features"]["branch_predictability"], 0.98)
        features = self.region("coin")["features"]
        missed = (1 - features["branch_predictability"]) * features["branch_part"] * features["instructions"]
        self.assertAlmostEqual(missed / ITEMS, 0.5, delta=0.1)

    def test_a_chain_limits_parallelism(self) -> None:
        chains, stream = (self.region(case)["features"] for case in ("few_chains", "stream"))
        self.assert_near(chains, operation_depth=3 * ITEMS, fp64_operations=12 * ITEMS)
        self.assertLess(chains["ilp_256"], 2.5)
        self.assertGreater(stream["ilp_32"], 4)
        by_window = [stream[f"ilp_{size}"] for size in (32, 64, 128, 256)]
        self.assertEqual(by_window, sorted(by_window))

    def test_a_reduction_is_no_atomic_for_each_iteration(self) -> None:
        self.assert_near(self.region("histogram")["features"], atomics=ITEMS, colliding_part=1)
        features = self.region("reduction")["features"]
        self.assertLess(max(features["atomics"], self.region("own_arrays")["features"]["atomics"]), 10)
        self.assertGreater(features["library_part"], 0.3)

    def test_a_sample_leaves_no_trace_in_memory_or_files(self) -> None:
        self.region("side_effects")
        self.assertEqual((self.folder / "counts").read_bytes(), b"\1" * 4096)
        self.assertEqual((self.folder / "log").read_text(), "." * 4096)
        program = self.programs / "regions"
        for case in ("sweeps", "growing", "tasks"):
            self.assertIn(execute(program, case).stdout, self.advise(program, case).stderr)

    def test_a_library_that_brings_its_own_runtime(self) -> None:
        plugin = self.compile("plugin.so", "plugin.cpp", "-O2", "-g", "-shared", "-fPIC", "-lstdc++")
        result = self.advise(sys.executable, "-c", f"import ctypes; print(ctypes.CDLL('{plugin}').sum_rows(1000, 1))")
        self.assertIn(f"{100 * (999 * 500 + 21_000)}\n", result.stderr)
        [region] = json.loads(result.stdout)["regions"]
        self.assertRegex(region["name"], r"solver::sum_rows.* \(plugin.cpp:13\)")
        self.assertEqual(region["features"]["parallel_iterations"], 1000)
        loaded = self.advise("env", "REGION_ON_LOAD=1", sys.executable, "-c", f"import ctypes; ctypes.CDLL('{plugin}')")
        self.assertEqual(loaded.returncode, 0, loaded.stderr)

    def test_a_sample_changes_neither_the_programs_memory_nor_its_team(self) -> None:
        for case in ("reads_zeros", "three_threads"):
            self.assertEqual(self.region(case)["samples"], 1)


class LlvmFeaturesTest(GnuFeaturesTest):
    compiler = "clang"


class CommandTest(ProgramTest):
    def classes(self, case: str, *options: str) -> tuple[str, str, str]:
        region = self.region(case, *ON_DESCRIBED_CPUS, *options)
        return region["speedup"]["class"], region["energy_delay"]["class"], region["bottleneck"]

    def test_answers(self) -> None:
        self.assertEqual(self.classes("stream"), ("under 1", "cpu", "transfers"))
        self.assertEqual(self.classes("stream", "--resident"), ("10 or more", "gpu", "memory"))
        self.assertEqual(self.classes("arithmetic", "--resident"), ("10 or more", "gpu", "arithmetic"))
        self.assertEqual(self.classes("few_chains")[2], "latency")
        self.assertEqual(self.classes("histogram")[2], "atomics")
        self.assertEqual(self.classes("growing", "--resident")[2], "launches")

    def test_the_time_is_this_runs_and_the_serial_part_limits_the_program(self) -> None:
        advice = self.advice("serial", "--device", "h100")
        [region], program = advice["regions"], advice["program"]
        self.assertEqual((advice["cpu_time"], region["cpu_seconds"]), ("measured", region["measured_seconds"]))
        self.assertGreaterEqual(program["serial_seconds"], 0.5)
        self.assertEqual(program["bottleneck"], "serial")
        self.assertAlmostEqual(program["gpu_seconds"], program["serial_seconds"] + region["gpu_seconds"])

    def test_text(self) -> None:
        text = self.advise(self.programs / "regions", "stream", options=(*ON_DESCRIBED_CPUS, "--explain")).stdout
        self.assertRegex(text, rf"under 1 +CPU +transfers +stream \(regions.c:{line_of('stream')}\)\n +copying 72")
        self.assertRegex(text, r"(?s)ilp_32 .*the serial part.*the whole program")
        self.assertNotIn("sum ", text)

    def test_a_model_without_regions_leaves_the_estimates(self) -> None:
        model = json.loads((TRAIN.parent / "measurements/model.json").read_text())
        model["questions"] = {"speedup": model["questions"]["speedup"]}
        (self.folder / "model.json").write_text(json.dumps(model))
        advice = self.advice("stream", *ON_DESCRIBED_CPUS, "--model", "model.json")
        self.assertIn("uncorrected", advice["note"])
        self.assertEqual(advice["regions"][0]["speedup"]["class"], "under 1")

    def test_other_builds(self) -> None:
        for flags in (["-O0"], ["-O3", "-march=x86-64-v3", "-no-pie"], ["-O2", "-s"]):
            if "-march=x86-64-v3" in flags and " avx2" not in Path("/proc/cpuinfo").read_text():
                continue
            with self.subTest(flags):
                program = self.compile("other", "regions.c", *flags)
                [region] = json.loads(self.advise(program, "stream").stdout)["regions"]
                self.assertRegex(region["name"], r"^other\+0x\w+$" if "-s" in flags else r"^stream \(other\+0x\w+\)$")
                self.assert_near(region["features"], parallel_iterations=ITEMS, transfer_bytes=3 * ARRAY_BYTES)

    def test_a_program_may_have_functions_with_the_c_librarys_names(self) -> None:
        program = self.compile("own_names", "regions.c", "-O2", "-w", str(PROGRAMS / "own_names.c"))
        [region] = json.loads(self.advise(program, "stream").stdout)["regions"]
        self.assert_near(region["features"], parallel_iterations=ITEMS)

    @unittest.skipUnless(shutil.which("gfortran"), "there is no gfortran")
    def test_fortran(self) -> None:
        program = self.compile("heat", "heat.f90", "-O2", "-g", compiler="gfortran")
        [region] = json.loads(self.advise(program).stdout)["regions"]
        self.assertRegex(region["name"], r"^sweep_? \(heat.f90:20\)$")
        self.assertEqual((region["calls"], region["features"]["parallel_iterations"]), (10, 498))
        self.assert_near(region["features"], fp64_operations=2e6, footprint_bytes=8e6)

    def test_the_processes_of_a_script_are_merged(self) -> None:
        result = self.advise("sh", "-c", '"$0" stream && "$0" stream && "$0" coin', self.programs / "regions")
        calls = {region["function"]: region["calls"] for region in json.loads(result.stdout)["regions"]}
        self.assertEqual(calls, {"stream": 2, "coin": 1})

    def test_processes_side_by_side_have_the_time_in_common(self) -> None:
        result = self.advise("sh", "-c", '"$0" sleeps & "$0" sleeps & "$0" sleeps & wait', self.programs / "regions")
        self.assertGreater(json.loads(result.stdout)["program"]["serial_seconds"], 0.5)

    def test_a_region_that_cannot_be_followed_stays_on_the_cpus(self) -> None:
        advice = self.advice("wide_and_stream", "--device", "h100")
        regions = {region["function"]: region for region in advice["regions"]}
        self.assertEqual((regions["wide"]["features"], regions["wide"]["speedup"]), (None, None))
        self.assertIn("AVX512", regions["wide"]["note"])
        self.assertGreater(advice["program"]["gpu_seconds"], regions["wide"]["measured_seconds"])

    def test_each_failure_names_its_cause(self) -> None:
        program = self.programs / "regions"
        for command, cause in (
            ((program, "none"), "began no OpenMP parallel region: was it built with -fopenmp"),
            ((program, "fails"), "exited with status 3"),
            ((program, "wide"), "instruction vpaddd (AVX512EVEX)"),
            (("sh", "-c", "kill -SEGV $$"), "Segmentation fault"),
            (("no-such-program",), "command not found"),
            ((self.compile("static", "regions.c", "-static"), "stream"), "linked statically"),
        ):
            with self.subTest(cause):
                result = self.advise(*command)
                self.assertEqual((result.returncode, result.stdout), (1, ""))
                self.assertIn(cause, result.stderr.splitlines()[-1])

    def test_the_comparison_with_cuda_versions(self) -> None:
        openmp = f"{self.programs / 'regions'} stream"
        programs = {
            name: {"openmp": openmp, "cuda": f"sh -c 'printf \"{times}\" >$KERNEL_TIMES'"}
            for name, times in (("copies", r"1 stream\n1000000000000 (copy)\n"), ("idle", ""))
        }
        manifest = write_json(self.folder / "programs.json", programs)
        result = execute(sys.executable, "-B", PORTS, manifest, "--build", BUILD, "--device", "h100")
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertRegex(result.stdout, r"`copies` \|[^|]*\| under 1 [^|]*\|[^|]*\| 10 or more ")
        self.assertRegex(result.stdout, r"(?s)`idle` \| failed: .* ran no kernel.*whole: . of 1 right")

    def test_bad_usage(self) -> None:
        for options, command, cause in (
            ((), (), "FILE is required"),
            (("--grid", 4), ("true",), "--grid is for kernels"),
            (("a.out",), ("true",), "FILE is for kernels"),
            (("--device-cpus",), ("true",), "needs --device"),
        ):
            result = self.advise(*command, options=options)
            self.assertEqual(result.returncode, 2)
            self.assertIn(cause, result.stderr)
