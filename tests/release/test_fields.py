"""Each JSON field in the manual of ddedadd is still written."""

import json
from typing import Any

from harness import FAKE_CUDA, FATBIN, Run, has_settled
from release_case import RELEASED, REPORT, RIVALS, ReleaseCase

WITH_ENERGY = {"LD_LIBRARY_PATH": f"{FAKE_CUDA / 'lib'}:{FAKE_CUDA / 'nvml'}"}
MODES = "native loop slice partition"
FEATURES = """loaded_bytes stored_bytes sector_bytes footprint_bytes broadcast_accesses contiguous_accesses
    strided_accesses scattered_accesses table_accesses atomics atomic_collisions shared_accesses shared_passes branches
    divergent_branches barriers operation_depth load_depth threads working_threads warps blocks transfer_bytes copies
    serial_operations serial_cycles mispredictions gathers scatters span_bits gather_depth lone_loads leaps
    executed_fp32 issued_fp32"""
METRICS = """processes process_info process_age_seconds process_energy_joules_total stream_launches_total stream_mode
    stream_progress_ratio stream_share_ratio stream_sms stream_sm_share_ratio"""


def fields_of(value: Any, path: str = "") -> set[str]:
    """Such as ".kernels[].name", and ".kernels[].name: str" unless it is null. A row's items have their numbers."""
    if isinstance(value, dict):
        parts = [(f"{path}.{key}", item) for key, item in value.items()]
    elif isinstance(value, list):
        parts = [(f"{path}[{place if path.endswith('[]') else ''}]", item) for place, item in enumerate(value)]
    else:
        kind = "number" if type(value) in (int, float) else type(value).__name__
        return {path} if value is None else {path, f"{path}: {kind}"}
    return {path}.union(*(fields_of(item, name) for name, item in parts))


class FieldsTest(ReleaseCase):
    def assert_has(self, document: Any, names_by_path: dict[str, str]) -> None:
        wanted = {f"{path}.{name}" for path, names in names_by_path.items() for name in names.split()}
        self.assertEqual(wanted - fields_of(document), set())

    def test_a_run_writes_all_that_the_releases_did(self) -> None:
        settings = {"ELASTIC_CACHE_DIR": self.folder, "ELASTIC_PLANS": "learn", "ELASTIC_TIMELINE": "on"}
        run = self.scenario("rivals", settings | WITH_ENERGY | {"ELASTIC_LOG": "info"}, until=has_settled, **RIVALS)
        self.assertEqual(fields_of(json.loads(REPORT.read_text())) - fields_of(run.report), set())
        self.assert_has(run.report, {".energy": "joules seconds energy_delay_product"})
        [plan] = (json.loads(path.read_text()) for path in self.folder.glob("plans/*.json"))
        for path in RELEASED.glob("plans/*.json"):
            self.assertEqual(fields_of(json.loads(path.read_text())) - fields_of(plan), set(), path.name)

    def test_top(self) -> None:
        seen: dict[str, Any] = {}

        def shows_progress(run: Run) -> bool:
            status = {"ELASTIC_STATUS_DIR": run.folder / "status"}
            seen.update(
                json=self.json("top", settings=status), metrics=self.text("top", "--prometheus", settings=status)
            )
            return all(f"\nelastic_stream_{name}{{" in seen["metrics"] for name in ("progress_ratio", "sms"))

        self.scenario("rivals", WITH_ENERGY, until=shows_progress, **RIVALS)
        self.assert_has(seen["json"], {".processes[]": "policy process gpus energy streams"})
        for name in METRICS.split():
            self.assertRegex(seen["metrics"], rf"\nelastic_{name}[ {{]")

    def test_report(self) -> None:
        names = {
            "": "caveats policy process gpus energy streams",
            ".active": "answer text",
            ".helped": "answer text",
            ".throughput": "divided native",
            ".launches": MODES,
            ".gpu_seconds": MODES,
            ".kernels[]": "name demangled launches gpu_seconds reason remedy",
        }
        self.assert_has(self.json("report", REPORT), names)

    def test_compare(self) -> None:
        names = {
            "": "summary",
            ".native": "seconds joules warm_up_seconds",
            ".elastic": "seconds joules warm_up_seconds",
            ".speedup": "ratio low high verdict",
            ".energy": "ratio low high verdict",
            ".output": "verdict varying_words first_difference",
        }
        text = self.text("compare", "--json", "--runs", 2, "--", "sleep", 0.05, settings=WITH_ENERGY)
        self.assert_has(json.loads(text), names)

    def test_doctor(self) -> None:
        self.assert_has(self.json("doctor", "--no-self-test"), {"": "ok", ".checks[]": "check status detail remedy"})

    def test_inspect(self) -> None:
        names = {
            ".kernels[]": "name modes reason architecture resizable_blocks signature remedy registers "
            "static_shared_bytes",
            ".kernels[].occupancy": "block_threads blocks_per_sm fraction limited_by",
        }
        self.assert_has(self.json("inspect", FATBIN), names)

    def test_advise(self) -> None:
        names = {
            ".kernels[]": "reason bottleneck useful_share",
            ".kernels[].features": FEATURES,
            ".kernels[].partners[]": "throughput first_plan",
            ".kernels[].speedup": "class class_by_tree path[]",
            ".kernels[].energy_delay": "class class_by_tree path[]",
        }
        self.assert_has(self.json("advise", FATBIN, "--device", "h100"), names)

    def test_prepare_and_cache(self) -> None:
        prepared = self.json("prepare", FATBIN, "--kernel", "plain", "--block", 256)
        self.assert_has(prepared, {"": "folder", ".kernels[]": "name architecture forms reason"})
        names = {"": "folder limit_bytes", ".entries[]": "kind gpu kernels bytes last_use path"}
        self.assert_has(self.json("cache"), names)

    def test_model(self) -> None:
        names = {"": "stages speedup operations coefficient constant threads", ".measured[]": "gpu cpu stages"}
        self.assert_has(self.json("model", "fusion", "--speedup", 8, "--operations", 2), names)
