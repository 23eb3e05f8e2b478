"""`elastic advise`, on the data set's kernels, with a made-up device and a made-up model."""

import json
import unittest
from typing import Any

from predict_case import BUILD, TRAIN, Completed, FolderTest, execute, write_json

KERNELS = BUILD / "bench/dataset/kernels.fatbin"
RATES = "integer fp32 fp64 special shared_accesses atomics colliding_atomics gathers memory_bytes cache_bytes"
# The arrays, n, k, the width and the threads.
ARGUMENTS = ("--arguments", f"_,_,_,{1 << 24},400,4096,{1 << 24}")
EMPTY_AND_FILL = """.version 8.0
.target sm_90
.address_size 64
.visible .entry empty() { ret; }
.visible .entry fill(.param .u64 out) {
  .reg .b32 %r<3>;
  .reg .b64 %rd<3>;
  ld.param.u64 %rd0, [out];
  mov.u32 %r0, %ctaid.x;
  mov.u32 %r1, %tid.x;
  mad.lo.u32 %r2, %r0, 256, %r1;
  mad.wide.u32 %rd1, %r2, 8, %rd0;
  st.global.u64 [%rd1], %rd0;
  ret;
}
"""


def processor(name: str, units: int, threads: int, rate: float) -> Any:
    sizes = {"name": name, "units": units, "threads": threads, "cache_bytes": 1e7, "watts": 100}
    seconds = {"operation_seconds": 1e-9, "load_seconds": 1e-7, "launch_seconds": 1e-6}
    rates = {f"{each}_per_second": rate for each in RATES.split()} | {"memory_bytes_per_second": rate / 10}
    return sizes | seconds | rates


DEVICE = {
    "format": "elastic-device",
    "version": 1,
    "gpu": processor("made-up GPU", 100, 200_000, 1e13) | {"transfer_bytes_per_second": 1e10, "transfer_seconds": 1e-5},
    "host": processor("made-up CPU", 10, 10, 1e11) | {"watts_are_estimated": True},
}


def stump(name: str, threshold: float, classes: list[str]) -> Any:
    tree = [{"input": name, "threshold": threshold, "children": [1, 2]}, [1, 0], [0, 1]]
    return {"classes": classes, "tree": tree, "forest": [tree]}


MODEL = {
    "format": "elastic-model",
    "version": 1,
    "questions": {
        "first_plan": stump("first_memory_load", 0.5, ["thin+native", "native+thin"]),
        "speedup": stump("roofline_speedup", 1, ["under 1", "2 to 10"]),
        "energy_delay": stump("roofline_energy_delay_gain", 1, ["cpu", "gpu"]),
    },
}


@unittest.skipUnless(KERNELS.exists(), "the benchmarks are not built")
class AdviseTest(FolderTest):
    def setUp(self) -> None:
        super().setUp()
        self.device = ("--device", write_json(self.folder / "device.json", DEVICE))
        self.model = ("--model", write_json(self.folder / "model.json", MODEL))

    def advise(self, *options: object, file: object = KERNELS) -> Completed:
        return execute(BUILD / "bin/elastic", "advise", file, *options)

    def kernels(self, *options: object, file: object = KERNELS) -> Any:
        result = self.advise("--json", *options, file=file)
        self.assertEqual(result.stderr, "")
        return {kernel["name"]: kernel for kernel in json.loads(result.stdout)["kernels"]}

    def test_a_pipe_is_read_like_a_file(self) -> None:
        piped = execute("sh", "-c", 'cat "$1" | "$0" advise --json /dev/stdin', BUILD / "bin/elastic", KERNELS)
        self.assertEqual(json.loads(piped.stdout)["kernels"], list(self.kernels().values()))

    def test_a_device_gives_bottlenecks_and_partners_that_differ(self) -> None:
        kernels = self.kernels(*self.device, *ARGUMENTS)
        bottlenecks = [kernels[name]["bottleneck"] for name in ("Triad", "Darts")]
        self.assertEqual(bottlenecks, ["memory", "arithmetic"])
        self.assertLess(kernels["Triad"]["useful_share"], kernels["Darts"]["useful_share"])
        self.assertEqual([kernels[each["name"]]["bottleneck"] for each in kernels["Darts"]["partners"]], ["memory"] * 3)
        [walk] = self.kernels(*self.device, *ARGUMENTS, "--kernel", "RandomWalk", "--grid", 1, "--block", 32).values()
        self.assertEqual(walk["bottleneck"], "latency")

    def test_an_empty_kernel_is_no_partner(self) -> None:
        file = self.folder / "kernels.ptx"
        file.write_text(EMPTY_AND_FILL)
        self.assertEqual([each["partners"] for each in self.kernels(*self.device, file=file).values()], [[], []])

    def test_a_launch_that_seems_to_do_nothing_gets_a_reason_and_no_classes(self) -> None:
        options = (*self.device, *self.model, "--kernel", "Triad", "--arguments", "_,_,_,1024,1,32,1024")
        idle = self.kernels(*options)["Triad"]
        self.assertIn("--grid", idle["reason"])
        self.assertEqual((idle["speedup"], idle["energy_delay"], idle["partners"]), (None, None, []))
        self.assertEqual(self.kernels(*options, "--grid", 4)["Triad"]["speedup"]["class"], "under 1")

    def test_one_kernel_finds_partners_in_the_whole_file(self) -> None:
        whole = self.kernels(*self.device)
        self.assertEqual(self.kernels(*self.device, "--kernel", "Darts"), {"Darts": whole["Darts"]})
        self.assertEqual(len(whole["Darts"]["partners"]), 3)

    def test_a_kernels_namespaces_may_be_left_out(self) -> None:
        file = self.folder / "kernels.ptx"
        mangled = "_ZN12_GLOBAL__N_15paint4fillIfEEvPT_"
        file.write_text(EMPTY_AND_FILL.replace("fill", mangled))
        for name in ("fill", "fill<float>", "paint::fill"):
            self.assertEqual(list(self.kernels("--kernel", name, file=file)), [mangled])
        self.assert_fails(self.advise("--kernel", "ill", file=file), "has no kernel")

    def test_a_model_gives_classes_and_plans(self) -> None:
        kernels = self.kernels(*self.device, *self.model, *ARGUMENTS)
        wanted = {"Triad": ("under 1", "cpu", "native+thin"), "Darts": ("2 to 10", "gpu", "thin+native")}
        for name, expected in wanted.items():
            kernel = kernels[name]
            found = (kernel["speedup"]["class"], kernel["energy_delay"]["class"], kernel["partners"][0]["first_plan"])
            self.assertEqual(found, expected)

    def test_resident_data_is_not_copied(self) -> None:
        for model in ((*self.device, *self.model), ("--device", "h100")):
            copied, resident = (self.kernels(*model, *ARGUMENTS, *data)["Triad"] for data in ((), ("--resident",)))
            self.assertEqual((copied["speedup"]["class"], copied["energy_delay"]["class"]), ("under 1", "cpu"))
            self.assertIn(resident["speedup"]["class"], ("2 to 10", "10 or more"))
            self.assertEqual(resident["energy_delay"]["class"], "gpu")
        self.assertIn("with its data staying there, the GPU is 2 to 10", self.text("--resident", "--kernel", "Triad"))

    def text(self, *options: object) -> str:
        return " ".join(self.advise(*self.device, *self.model, *ARGUMENTS, *options).stdout.split())

    def test_classes_are_told_in_words_and_the_trees_path_only_on_request(self) -> None:
        self.assertRegex(
            self.text("--kernel", "Triad"), "GPU is slower than the CPUs .* CPUs do better .with estimated"
        )
        self.assertRegex(self.text("--kernel", "Darts"), "GPU is 2 to 10 times as fast as the CPUs .* GPU does better")
        self.assertNotIn("tree", self.text("--kernel", "Triad"))
        explained = self.text("--kernel", "Triad", "--explain")
        self.assertRegex(explained, r"decision tree agrees: roofline speedup is [\d.]+, at most 1")

    def test_plans_are_told_in_words(self) -> None:
        for plan, words in (
            ("thin+native", "this kernel with about one block on each SM, the other as usual"),
            ("native+each_25", "this kernel as usual, the other on 25% of each SM"),
            ("sms_75+sms_25", "this kernel on its own 75% of the SMs, the other on its own 25% of the SMs"),
            ("native", "both as usual"),
        ):
            write_json(self.model[1], MODEL | {"questions": {"first_plan": stump("first_memory_load", 0, [plan] * 2)}})
            self.assertIn(f"times the throughput: try {words}", self.text("--kernel", "Darts"))

    def test_the_built_in_model_leaves_no_name_of_a_class_in_the_text(self) -> None:
        text = self.advise("--device", "h100", "--explain").stdout
        self.assertRegex(text, r"estimated speedup is [\d.]+, which it multiplies by [\d.]+")
        self.assertNotRegex(text, r"\bnative|\bthin\b|each_\d|sms_\d|such kernels|under 1|\b[cg]pu\b")
        path = self.kernels("--device", "h100", "--kernel", "Triad")["Triad"]["speedup"]["path"]
        self.assertRegex(path[-1], r"^estimated speedup is [\d.]+, and such kernels reach [\d.]+ times that$")

    def test_measured_machines_and_their_model_are_built_in(self) -> None:
        measurements = TRAIN.parent / "measurements"
        for file in measurements.glob("*/device.json"):
            kernels = self.kernels("--device", file.parent.name.upper(), *ARGUMENTS)
            from_files = self.kernels("--device", file, "--model", measurements / "model.json", *ARGUMENTS)
            self.assertEqual(kernels, from_files)
            self.assertEqual(kernels["Darts"]["speedup"]["class"], "10 or more")
        self.assert_fails(self.advise("--device", "h1000"), "give h100")

    def test_files_may_be_saved_as_windows_does(self) -> None:
        options = (*self.device, *self.model, "--kernel", "Triad")
        expected = self.kernels(*options)
        for encoding in ("utf-8-sig", "utf-16"):
            for file, document in ((self.device[1], DEVICE), (self.model[1], MODEL)):
                file.write_text(json.dumps(document, indent=1), encoding=encoding, newline="\r\n")
            self.assertEqual(self.kernels(*options), expected)

    def test_surplus_arguments_are_an_error_only_for_one_named_kernel(self) -> None:
        surplus = ("--arguments", "_,_,_,1,1,1,1,1")
        self.assert_fails(self.advise("--kernel", "Triad", *surplus), "takes 7 arguments, but --arguments gives 8")
        self.assertIn("Triad", self.kernels(*surplus))

    def test_an_argument_must_fit_its_parameter(self) -> None:
        for number in (1 << 32, -(1 << 31) - 1):
            result = self.advise("--kernel", "Triad", "--arguments", f"_,_,_,{number}")
            self.assert_fails(result, "does not fit its 4 bytes")
        self.assertIn("Triad", self.kernels("--kernel", "Triad", "--arguments", f"{1 << 40},_,_,{(1 << 32) - 1},-1"))

    def test_it_says_what_it_assumes_and_lacks(self) -> None:
        text = self.advise("--kernel", "Darts", "--grid", "8,4", "--block", 64).stdout
        for words in ("8 x 4 blocks of 64 threads", "are assumed", "no --device"):
            self.assertIn(words, text)
        text = self.advise("--kernel", "Darts", *self.device, *ARGUMENTS).stdout
        self.assertIn("beside 10 threads of made-up CPU", text)
        self.assertNotIn("are assumed", text)

    def test_a_kernel_without_ptx_is_listed_with_its_reason(self) -> None:
        kernels = self.kernels(*self.device, file=BUILD / "tests/cli/program.cubin")
        self.assertEqual(
            {(each["bottleneck"], "no PTX" in each["reason"]) for each in kernels.values()}, {(None, True)}
        )

    def test_linked_code_has_features(self) -> None:
        kernels = self.kernels(file=BUILD / "tests/cli/program.rdc")
        self.assertTrue(any(each["features"] for each in kernels.values()))

    def test_bad_input(self) -> None:
        self.assert_fails(self.advise("--kernel", "Nobody"), "has no kernel")
        self.assert_fails(self.advise("--device", self.model[1]), "not a device file")
        self.assert_fails(self.advise(*self.device, "--model", self.device[1]), "not a model file")
        self.assert_fails(self.advise(*self.device, "--model", KERNELS), "not JSON")
        self.assert_fails(self.advise("--device", self.folder / "missing"), "missing")
        write_json(self.device[1], DEVICE | {"gpu": None})
        self.assert_fails(self.advise(*self.device), "describes no GPU")

    def test_bad_usage(self) -> None:
        gaps = (("--grid", "1,,2"), ("--arguments", "_,,1"), ("--arguments", ",1"))
        for options in (self.model, ("--block", "64,64"), ("--grid", "0"), ("--arguments", "1.5"), *gaps):
            result = self.advise(*options)
            self.assertEqual((result.returncode, result.stdout), (2, ""), options)
        self.assertIn("above 2147483647", self.advise("--grid", 1 << 31).stderr)
