"""Every way of reaching the driver, loading code and launching it leads to a rewritten launch."""

from itertools import product

from harness import FATBIN, FIXED, INPUTS, PTX, PreloadTest


class RoutesTest(PreloadTest):
    def test_functions_found_by_dlsym_and_by_version_are_caught_even_after_dlclose(self) -> None:
        for route, suffix in product(("dlsym", "v1", "v2"), ("", "_per_thread")):
            with self.subTest(route + suffix):
                run = self.execute([INPUTS / "opens_driver", route + suffix, FATBIN], FIXED)
                self.assert_right(run)
                seen = [(launch["mode"], launch["stream_role"]) for launch in run.launches]
                self.assertEqual(seen, [("loop", "per_thread" if suffix else "legacy")] * 2)

    def test_only_the_functions_that_hooks_were_written_for_are_replaced(self) -> None:
        run = self.execute([INPUTS / "opens_driver", "v2", FATBIN], FIXED)
        self.assertEqual(run.facts, {"future_version": 99000, "found_what_the_driver_lacks": 0})

    def test_each_entry_point_keeps_its_default_stream_and_its_arguments(self) -> None:
        for entry, suffix, form in product(
            ("cuLaunchKernel", "cuLaunchKernelEx"), ("", "_ptsz"), ("pointers", "extra")
        ):
            with self.subTest(entry + suffix, arguments=form):
                run = self.scenario("launch", FIXED, entry=entry + suffix, arguments=form, stream="default")
                self.assert_right(run)
                seen = [(launch["mode"], launch["stream_role"]) for launch in run.launches]
                self.assertEqual(seen, [("loop", "per_thread" if suffix else "legacy")] * 2)

    def test_every_load_call_with_ptx_and_with_a_fat_binary(self) -> None:
        modules = ("cuModuleLoad", "cuModuleLoadData", "cuModuleLoadDataEx", "cuModuleLoadFatBinary")
        for load, image in product(
            (*modules, "cuLibraryLoadData", "cuLibraryLoadFromFile", "preserved"), (PTX, FATBIN)
        ):
            with self.subTest(load, image=image.name):
                run = self.scenario("launch", FIXED, load=load, image=image)
                self.assert_right(run)
                self.assertEqual(run.modes, ["loop"] * 2)

    def test_the_address_table_holds_the_originals_variables_through_every_kind_of_handle(self) -> None:
        for load, handle in (
            *product(["cuModuleLoad"], ("function", "listed")),
            *product(["cuLibraryLoadData"], ("kernel", "function_of_kernel", "function_of_module", "listed")),
        ):
            with self.subTest(load, handle=handle):
                run = self.scenario("variables", FIXED, load=load, handle=handle)
                self.assert_right(run)
                self.assertCountEqual(run.launches[0]["addresses"], [run.facts["counter"], run.facts["weights"]])
