"""Each failure of the library's gives one warning, and the program's launches still run."""

from harness import BY_PTX, CUPTI, FAKE_CUDA, FIXED, INPUTS, LIBRARY, PTX, PreloadTest, Run

HIDING = (INPUTS / "libhides_library.so", LIBRARY)
OUT_OF_MEMORY, NO_BINARY_FOR_GPU = 2, 209


def has_warned_and_gone_on(run: Run) -> bool:
    return bool(run.messages) and len(run.launches) > 1000


def has_warned_and_looped(run: Run) -> bool:
    return bool(run.messages) and "loop" in run.modes


class FailuresTest(PreloadTest):
    def assert_native(self, run: Run, warning: str) -> None:
        self.assert_right(run, warning)
        self.assertEqual(set(run.modes), {"native"})

    def test_competing_kernels_without_ptx_get_the_flags_that_keep_it(self) -> None:
        run = self.scenario("compete", {}, until=has_warned_and_gone_on, closed=True)
        self.assert_native(run, "nvcc -arch=sm_90 .*CMAKE_CUDA_ARCHITECTURES=90")

    def test_a_lone_kernel_without_ptx_gets_no_warning(self) -> None:
        self.assert_right(self.scenario("launch", {}, closed=True))

    def test_ptx_that_is_not_understood(self) -> None:
        for line, warning in (("frobnicate.b32 %r1;", "does not know"), ("mov.b32 ] %r1 [;", "could not be read")):
            with self.subTest(line):
                image = self.new_folder() / "strange.ptx"
                image.write_text(PTX.read_text().replace("ret;", f"{line} ret;"))
                self.assert_native(self.scenario("launch", FIXED, image=image), warning)

    def test_no_nvjitlink(self) -> None:
        run = self.scenario("reuse", {**FIXED, **BY_PTX, "HIDDEN_LIBRARY": "nvJitLink"}, preload=HIDING, end="unload")
        self.assert_native(run, "nvJitLink was not found")

    def test_without_nvjitlink_even_a_kernel_that_would_be_resized_is_patched(self) -> None:
        settings = {**FIXED, "HIDDEN_LIBRARY": "nvJitLink", "ELASTIC_BLOCK_THREADS": 96}
        run = self.scenario("launch", settings | {"ELASTIC_CACHE_DIR": self.new_folder()}, preload=HIDING)
        self.assert_right(run)
        self.assertEqual((set(run.modes), run.reported("plain")["route"]), ({"loop"}, "machine_code"))

    def test_an_nvjitlink_too_new_for_the_driver(self) -> None:
        self.assert_native(self.scenario("launch", {**FIXED, **BY_PTX, "FAKE_CUDA_VERSION": 11080}), "too new")

    def test_no_cupti(self) -> None:
        run = self.scenario(
            "compete", {**CUPTI, "HIDDEN_LIBRARY": "cupti"}, preload=HIDING, until=has_warned_and_looped
        )
        self.assert_right(run, "libcupti")
        self.assertEqual(run.reported("arithmetic")["occupancy"]["source"], "attributes")

    def test_a_cache_that_cannot_be_written(self) -> None:
        run = self.scenario("reuse", {**FIXED, **BY_PTX, "ELASTIC_CACHE_DIR": PTX / "cache"}, end="unload")
        self.assert_right(run, "without the cache")
        self.assertEqual(set(run.modes), {"loop"})

    def test_a_report_that_cannot_be_written(self) -> None:
        self.assert_native(self.scenario("launch", {"ELASTIC_REPORT": PTX / "report"}), "no report")

    def test_bad_options(self) -> None:
        for name, value in (("ELASTIC_POLICY", "fastest"), ("ELASTIC_WORKERS", "-1")):
            with self.subTest(name):
                self.assert_native(self.scenario("launch", {**FIXED, name: value}), value)

    def test_a_settings_file_that_cannot_be_read_is_an_error_since_it_may_hold_a_limit(self) -> None:
        run = self.scenario("launch", {**FIXED, "ELASTIC_CONFIG": PTX / "none"})
        [line] = run.messages
        self.assertRegex(line, f"error: .*{PTX / 'none'}.*a limit may not hold")
        self.assertEqual((run.status, set(run.modes)), (0, {"native"}))
        self.assert_each_ran_once(run)

    def test_an_old_driver(self) -> None:
        run = self.scenario("launch", {**FIXED, "LD_LIBRARY_PATH": FAKE_CUDA / "old"})
        self.assert_native(run, "lacks cuCtxRecordEvent")

    def test_full_memory(self) -> None:
        for function in ("cuMemAlloc", "cuMemHostAlloc", "cuModuleLoadData"):
            with self.subTest(function):
                settings = {**FIXED, "FAKE_CUDA_FAIL": function, "FAKE_CUDA_ERROR": OUT_OF_MEMORY}
                self.assert_native(self.scenario("reuse", settings, end="unload"), "OUT_OF_MEMORY")

    def test_a_cubin_that_the_driver_refuses(self) -> None:
        settings = {**FIXED, "FAKE_CUDA_FAIL": "cuModuleLoadData", "FAKE_CUDA_ERROR": NO_BINARY_FOR_GPU}
        self.assert_native(self.scenario("reuse", settings, end="unload"), "refused")
