"""The library leaves a program what it counted on: its queue, room on an SM, its memory and its settings."""

from itertools import product

from harness import FIXED, INPUTS, Line, PreloadTest, Run

SLICED = {**FIXED, "ELASTIC_MODE": "slice", "ELASTIC_WORKERS": 1024}
TIMED = {"ELASTIC_TIMELINE": "on"}
BATCH = 1000
PLACES_IN_QUEUE = 1020


def has_been_changed(run: Run) -> bool:
    return bool(set(run.modes) - {"native"})


def has_launched(run: Run) -> bool:
    return len(run.launches) > 200


def launches_of(run: Run, kernel: str) -> list[Line]:
    return [launch for launch in run.launches if launch["kernel"] == kernel]


def places_added_behind_the_wait(run: Run) -> int:
    """Needs the calls traced. Launches are logged as they end, and events and copies as they are queued."""
    lines = run.driver.lines()
    stream = launches_of(run, "waits")[0]["stream"]
    last_drain = [i for i, line in enumerate(lines) if line.get("symbol") == "cuCtxSynchronize"][-2]
    events = [line for line in lines[last_drain:] if line["kind"] == "timed_event" and line["stream"] == stream]
    copies = [line for line in lines[last_drain:] if "DtoD" in line.get("symbol", "")]
    tags = {asked["tag"] for asked in run.asked[-BATCH - 1 : -1]}
    return len(events) + len(copies) + sum(launch["arguments"][0] in tags for launch in run.launches) - BATCH


class ExpectationsTest(PreloadTest):
    def test_a_batch_behind_a_wait_gets_few_more_places_in_the_queue(self) -> None:
        for kernel, settings, until in (
            ("arithmetic", {"ELASTIC_POLICY": "equal"}, has_been_changed),
            ("arithmetic", {"ELASTIC_POLICY": "equal", **TIMED}, has_been_changed),
            ("batch", {"ELASTIC_POLICY": "off", **TIMED}, has_launched),
            ("returns_early", {**FIXED, "ELASTIC_WORKERS": 1024}, has_been_changed),
            ("uses_variables", FIXED, has_been_changed),
        ):
            with self.subTest(kernel, **settings):
                traced = {**settings, "FAKE_CUDA_TRACE": 1}
                run = self.scenario("batch_behind_a_wait", traced, until=until, kernel=kernel, launches=BATCH)
                self.assert_right(run)
                self.assertLess(BATCH + places_added_behind_the_wait(run), PLACES_IN_QUEUE)

    def test_no_form_is_too_large_for_what_a_consumer_leaves(self) -> None:
        for consumers, (spare, mode) in product((1, 2), ((0, "native"), (1024, "loop"))):
            with self.subTest(consumers=consumers, spare=spare):
                run = self.scenario("producer_beside_consumer", FIXED, shared=1024, spare=spare, consumers=consumers)
                self.assert_right(run)
                self.assertEqual([launch["mode"] for launch in launches_of(run, "plain")], ["loop", mode])

    def test_a_consumer_starts_after_queued_forms_that_would_not_fit_beside_it(self) -> None:
        run = self.scenario("producer_beside_consumer", FIXED, shared=1024, queued=3)
        self.assert_right(run)
        loops = [launch for launch in launches_of(run, "plain") if launch["mode"] == "loop"]
        self.assertEqual(len(loops), 4)
        self.assertGreaterEqual(launches_of(run, "waits")[0]["start"], loops[-1]["end"])

    def test_nothing_is_kept_of_a_kernel_that_was_unloaded(self) -> None:
        run = self.scenario("loads_and_unloads", {}, modules=1000)
        self.assertEqual(run.status, 0)
        self.assertLess(run.facts["growth"], 1000 * 16)

    def test_a_kernel_that_may_wait_starts_after_queued_slices(self) -> None:
        run = self.scenario("wait_after_slices", SLICED)
        self.assert_right(run)
        slices = launches_of(run, "batch")
        self.assertGreater(len(slices), 1)
        self.assertGreaterEqual(launches_of(run, "waits")[0]["start"], max(each["end"] for each in slices))

    def test_the_memory_that_the_library_may_take_is_not_reported_as_free(self) -> None:
        for free_mib, settings, withheld_mib, mode in (
            (16384, FIXED, 96, "loop"),
            (160, FIXED, 10, "loop"),
            (32, FIXED, 2, "native"),
            (16384, {"ELASTIC_POLICY": "off"}, 0, "native"),
        ):
            with self.subTest(free_mib=free_mib, **settings):
                run = self.scenario("asks_for_free_memory", {**settings, "FAKE_CUDA_FREE_MIB": free_mib})
                self.assert_right(run)
                self.assertEqual((run.facts["withheld_mib"], run.modes), (withheld_mib, [mode]))

    def test_no_partition_takes_more_than_was_set_aside(self) -> None:
        run = self.scenario("asks_for_free_memory", {**FIXED, "ELASTIC_MODE": "partition", "FAKE_CUDA_FREE_MIB": 128})
        self.assert_right(run, "too little device memory")
        self.assertEqual(run.modes, ["native"])

    def test_a_streams_attributes_go_with_its_launches_to_streams_of_ours(self) -> None:
        for settings in (SLICED, {**FIXED, "ELASTIC_MODE": "partition"}):
            with self.subTest(**settings):
                run = self.scenario("stream_with_attributes", settings)
                self.assert_right(run)
                self.assertEqual(set(run.modes), {settings["ELASTIC_MODE"]})
                seen = {(launch["arguments"][0], *launch["settings"]) for launch in run.launches}
                self.assertEqual(seen, {(1, 0, 0, 0), (2, 1, 1, 4096)})

    def test_a_priority_that_comes_late_outranks_the_streams_that_loop(self) -> None:
        for by in ("stream", "launch"):
            with self.subTest(by=by):
                run = self.scenario("priority_comes_late", {"ELASTIC_POLICY": "equal"}, until=has_been_changed, by=by)
                self.assert_right(run)
                self.assertEqual(launches_of(run, "arithmetic")[-1]["mode"], "native")

    def test_a_package_gets_its_own_nvjitlink_after_the_library_has_opened_another(self) -> None:
        settings = {**FIXED, "ELASTIC_CACHE_DIR": self.new_folder()}
        run = self.scenario("late_package", settings, package=INPUTS / "package/libsolver.so")
        self.assert_right(run)
        self.assertEqual((run.facts["release"], run.modes), (99, ["loop", "loop"]))

    def test_cupti_is_not_attached_unless_it_is_asked_for(self) -> None:
        run = self.scenario("compete", {"ELASTIC_SEARCH": "full"}, until=has_been_changed)
        self.assert_right(run)
        self.assertEqual(run.recorded("cupti_client"), [])
