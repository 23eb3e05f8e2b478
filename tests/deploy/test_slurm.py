"""An ordinary user's jobs on a real Slurm."""

import json
import shlex
import shutil
import sys
from pathlib import Path

from harness import FIXED, Log, Run, Settings
from slurm_case import SlurmCase

SHOW = 'echo "$ELASTIC_WEIGHT|$CUDA_MPS_ACTIVE_THREAD_PERCENTAGE|$(grep -c -m 1 libelastic.so /proc/self/maps)"'
MOCK_MPS = Path(__file__).resolve().parents[1] / "cli/mock_mps_control.py"
OUT_OF_MEMORY = 2


def printed(run: Run, name: str) -> list[int]:
    return [line[name] for line in run.printed if name in line]


class MpsTest(SlurmCase):
    def test_an_mps_job_and_its_steps_run_elastic_with_its_share_as_their_weight(self) -> None:
        script = f"({SHOW}; srun sh -c {shlex.quote(SHOW)}) >shown; srun --overlap {self.program_line('launch')}"
        run = self.submit("mps:30", script, FIXED)
        self.assertEqual((run.folder / "shown").read_text(), "30||1\n" * 2)
        self.assertEqual((set(run.modes), run.report["usage"]), ({"loop"}, []))
        self.assert_each_ran_once(run)
        self.assertEqual(sum(kernel["launches"]["loop"] for kernel in run.report["kernels"]), len(run.asked))

    def test_a_job_with_a_whole_gpu_is_left_alone(self) -> None:
        run = self.submit("gpu:1", f"{SHOW} >shown; {self.program_line('launch')}", FIXED)
        self.assertEqual((run.folder / "shown").read_text(), "||0\n")
        self.assertEqual(set(run.modes), {"native"})


class RanksTest(SlurmCase):
    def run_recipe(self, settings: Settings, status: int) -> tuple[Run, Path]:
        mock = self.users_folder()
        python = shutil.which("python3", path="/usr/bin") or sys.executable
        control = self.folder / "bin/nvidia-cuda-mps-control"
        control.write_text(f'#!/bin/sh\nLD_PRELOAD= exec {python} -IS {shutil.copy(MOCK_MPS, mock)} "$@"\n')
        control.chmod(0o755)
        program = f"echo $CUDA_MPS_PIPE_DIRECTORY >>pipes; exec {self.program_line('launch')} >/dev/null"
        recipe = [str(self.folder / "share/elastic/slurm/ranks.sbatch"), "sh", "-c", program]
        settings = {"MOCK_MPS": mock, "CUDA_MPS_PIPE_DIRECTORY": mock / "none", **settings}
        return self.finish(*self.queue(recipe, settings), status), mock

    def test_the_ranks_share_a_daemon_of_the_jobs_own_and_their_reports_are_merged(self) -> None:
        run, mock = self.run_recipe({"ELASTIC_COMPUTE_LIMIT": "50%"}, 0)
        self.assertEqual((run.messages, len(Log(mock / "started").lines())), ([], 1))
        self.assertRegex((run.folder / "pipes").read_text(), r"^(/dev/shm/libelastic-65534-\d+/mps/pipe\n)\1{3}$")
        table = (run.folder / "stdout").read_text()
        self.assertIn("4 processes", table)
        for rank in range(4):
            self.assertRegex(table, rf"\n(\d+) +{rank} .* elastic-\1-{rank}.json\n")

    def test_a_wrong_value_gets_one_line_and_no_rank_starts(self) -> None:
        run, _ = self.run_recipe({"ELASTIC_MEMORY_LIMIT": "lots"}, 1)
        [line] = run.messages
        self.assertRegex(line, "ELASTIC_MEMORY_LIMIT must be .*lots")
        self.assertFalse((run.folder / "pipes").exists())


class LimitedMpsTest(SlurmCase):
    prolog_options = "--mps-limits --mps-pipes={folder}/pipes_"

    def test_the_percentage_is_a_limit_and_tasks_find_the_daemon_of_their_gpu(self) -> None:
        (self.folder / "pipes_0").mkdir(0o755)
        (self.folder / "pipes_0/control").touch()
        show = "printenv CUDA_MPS_PIPE_DIRECTORY >>shown"
        allocate = self.program_line("allocate", steps="plain:2,ask")
        run = self.submit(
            "mps:50", f"{show}; srun env -u CUDA_MPS_PIPE_DIRECTORY {allocate}; srun --overlap {show}", {}
        )
        self.assertEqual((run.folder / "shown").read_text(), f"{self.folder}/pipes_0\n" * 2)
        self.assertEqual((printed(run, "total"), run.report["usage"][0]["compute_limit"]), ([8192], 0.5))


class ShardsTest(SlurmCase):
    examples = "shards.example"

    def test_two_jobs_at_once_have_their_own_limits_which_their_tasks_share(self) -> None:
        # A task holds what it got until its input ends.
        allocate = self.program_line("allocate", steps="plain:2,plain:48", stays=1)
        script = f"until [ -e stop ]; do sleep 0.1; done | srun --ntasks=2 {allocate}"
        settings = {"ELASTIC_STATUS_DIR": self.users_folder(), "ELASTIC_REPORT": "rank-%r", "ELASTIC_POLICY": "off"}
        # The fake driver fills what it allocates.
        settings["FAKE_CUDA_FREE_MIB"] = 256
        jobs = [self.queue([f"--gres=shard:{shards}", "--ntasks=2", "--wrap", script], settings) for shards in (2, 4)]
        self.wait_until(lambda: all(len(printed(run, "allocation")) == 4 for run, _ in jobs))
        names = set()
        for (run, job), part, last in zip(jobs, (0.25, 0.5), (OUT_OF_MEMORY, 0), strict=True):
            (run.folder / "stop").touch()
            self.finish(run, job)
            self.assertEqual((sorted(printed(run, "allocation")), run.messages), ([0, 0, 0, last], []))
            for rank in (0, 1):
                report = json.loads((run.folder / f"rank-{rank}").read_text())
                [usage] = report["usage"]
                self.assertEqual((usage["compute_limit"], usage["memory_limit_bytes"]), (part, part * (256 << 20)))
                names.add(report["process"]["job"])
        self.assertEqual(len(names), 2)

    def test_a_step_with_some_of_the_shards_has_the_jobs_limit(self) -> None:
        run = self.submit("shard:4", f"srun --gres=shard:1 {self.program_line('allocate', steps='ask')}", {})
        self.assertEqual(printed(run, "total"), [8192])

    def test_a_wrong_setting_gets_one_line_and_the_limits_hold(self) -> None:
        run = self.submit("shard:1", self.program_line("allocate", steps="ask"), {"ELASTIC_WEIGHT": "heavy"})
        [line] = run.messages
        self.assertRegex(line, "ELASTIC_WEIGHT must be .*heavy")
        self.assertEqual(printed(run, "total"), [2048])

    def test_a_job_that_a_limited_one_submits_has_its_own_limits(self) -> None:
        ask = shlex.quote(self.program_line("allocate", steps="ask"))
        totals = {"gpu:1": 16384, "shard:4": 8192}
        script = ";".join(f"sbatch --gres={gres} --output={total} --wrap {ask}" for gres, total in totals.items())
        run = self.submit("shard:1", script, {"ELASTIC_REPORT": ""})
        for total in totals.values():
            log = Log(run.folder / str(total))
            self.wait_until(log.lines)
            self.assertEqual(log.lines()[0]["total"], total)
