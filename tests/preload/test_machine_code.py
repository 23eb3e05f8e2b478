"""Kernels that are made elastic by patching their machine code."""

from harness import CUBIN, FIXED, PreloadTest, has_settled

CONFINED = {**FIXED, "ELASTIC_MODE": "partition", "ELASTIC_WORKERS": 16}


class MachineCodeTest(PreloadTest):
    def test_a_kernel_without_ptx_loops_or_is_sliced(self) -> None:
        for kernel, mode in (("plain", "loop"), ("returns_early", "slice"), ("uses_variables", "loop")):
            with self.subTest(kernel):
                run = self.scenario("launch", FIXED, image=CUBIN, kernel=kernel)
                self.assert_right(run)
                self.assertEqual((set(run.modes), run.reported(kernel)["route"]), ({mode}, "machine_code"))

    def test_streams_without_ptx_share_sms(self) -> None:
        run = self.scenario("compete", {"ELASTIC_LOG": "info"}, until=has_settled, image=CUBIN)
        self.assertEqual(run.status, 0)
        self.assert_each_ran_once(run)
        self.assertIn("loop", run.modes)

    def test_ptx_is_taken_only_for_what_a_patch_cannot_do(self) -> None:
        for kernel, settings, options, route in (
            ("plain", {}, {}, "machine_code"),
            ("plain", {"ELASTIC_BLOCK_THREADS": 96}, {}, "ptx"),
            ("plain", {"ELASTIC_ROUTE": "ptx"}, {}, "ptx"),
            ("uses_variables", {}, {}, "ptx"),
            ("clustered", {}, {"grid": "8,9,1"}, "ptx"),
        ):
            with self.subTest(kernel, **settings):
                run = self.scenario("launch", {**FIXED, **settings}, kernel=kernel, **options)
                self.assert_right(run)
                self.assertEqual(run.reported(kernel)["route"], route)

    def test_its_code_proves_that_it_may_be_confined(self) -> None:
        self.assertEqual(set(self.scenario("launch", CONFINED, image=CUBIN).modes), {"partition"})

    def test_a_proof_for_flat_grids_does_not_hold_for_others(self) -> None:
        for settings, mode in ((FIXED, "loop"), (CONFINED, "partition")):
            for grid, expected in (("1000,1,1", mode), ("500,2,1", "native")):
                with self.subTest(mode, grid=grid):
                    run = self.scenario("launch", settings, image=CUBIN, kernel="counts_its_word_down", grid=grid)
                    self.assertEqual(set(run.modes), {expected})

    def test_an_unknown_instruction_keeps_it_native(self) -> None:
        image = self.new_folder() / "image"
        image.write_bytes(
            CUBIN.read_bytes().replace(bytes.fromhex("4d79000000000000"), bytes.fromhex("ff7f000000000000"))
        )
        for settings in (FIXED, CONFINED):
            run = self.scenario("launch", settings, image=image)
            self.assert_right(run)
            self.assertEqual(set(run.modes), {"native"})
            self.assertIn("opcode 0xfff", run.reported("plain")["reason"])
