"""What the task prolog tells Slurm, for jobs of every kind."""

import os

from harness import SANITIZER, PreloadTest
from installation import NOBODY, install_in


class TaskPrologTest(PreloadTest):
    def setUp(self) -> None:
        self.prefix = self.new_folder().resolve()
        self.prolog = install_in(self.prefix)
        self.library = self.prefix / "lib/libelastic.so"

    def orders(self, share: str, *options: str, **settings: str) -> list[str]:
        settings = {"CUDA_MPS_ACTIVE_THREAD_PERCENTAGE": share, "SLURM_JOB_ID": "71", **settings}
        run = self.execute([self.prolog, *options], settings, preload=())
        self.assertEqual((run.status, run.messages), (0, []))
        return (run.folder / "stdout").read_text().replace(f"{SANITIZER}:" if SANITIZER else "", "").splitlines()

    def test_the_share_becomes_the_weight_and_the_cap_goes_unless_it_is_wanted(self) -> None:
        exports = [f"export LD_PRELOAD={self.library}", "export ELASTIC_WEIGHT=100"]
        self.assertEqual(self.orders("100", PATH=""), [*exports, "unset CUDA_MPS_ACTIVE_THREAD_PERCENTAGE"])
        self.assertEqual(self.orders("100", SLURM_ELASTIC_KEEP_CAP="1"), exports)

    def test_what_the_job_preloads_stays_and_the_library_comes_once(self) -> None:
        orders = self.orders("5", LD_PRELOAD=f"{SANITIZER} {self.library} libm.so.6")
        self.assertEqual(orders[0], f"export LD_PRELOAD=libm.so.6:{self.library}")

    def test_other_jobs_are_left_alone(self) -> None:
        self.assertEqual(self.orders(""), [])
        self.assertEqual(self.orders("50", ELASTIC_POLICY="OFF"), [])

    def test_after_a_mistake_the_job_keeps_its_cap_and_is_told_why(self) -> None:
        def told(share: str, **settings: str) -> str:
            (order,) = self.orders(share, **settings)
            self.assertRegex(order, "^print libelastic is not used: ")
            return order

        self.assertIn("not from 1 to 100", told("0"))
        self.assertIn("ELASTIC_POLICY", told("50", ELASTIC_POLICY="best"))
        self.library.unlink()
        self.assertIn("libelastic.so is not in", told("50"))

    def for_shards(self, count: str, per_gpu: str, **settings: str) -> list[str]:
        settings = {"SLURM_SHARDS_ON_NODE": count, "SLURM_JOB_GPUS": "0", **settings}
        return self.orders("", f"--shards-per-gpu={per_gpu}", **settings)

    def assert_limits(self, orders: list[str], part: str) -> None:
        limits = [f"export ELASTIC_{name}_LIMIT={part}" for name in ("COMPUTE", "MEMORY")]
        self.assertEqual(orders[:4], [f"export LD_PRELOAD={self.library}", *limits, "export ELASTIC_JOB=71"])

    def test_shards_become_limits_whatever_the_jobs_settings(self) -> None:
        self.assert_limits(self.for_shards("2", "8", ELASTIC_POLICY="off"), "25.00%")
        self.assert_limits(self.for_shards("1", "3", ELASTIC_MEMORY_LIMIT="lots"), "33.33%")
        self.assert_limits(self.for_shards("1", "1000"), "1.00%")
        self.assert_limits(self.for_shards("9", "8"), "100.00%")

    def test_shards_are_of_the_jobs_own_gpus(self) -> None:
        self.assert_limits(self.for_shards("2", "8,4", SLURM_STEP_GPUS="1"), "50.00%")
        self.assert_limits(self.for_shards("2", "8", SLURM_JOB_GPUS="2,3"), "12.50%")

    def test_shards_are_left_alone_unless_the_site_has_counted_them(self) -> None:
        self.assertEqual(self.orders("", SLURM_SHARDS_ON_NODE="2", SLURM_JOB_GPUS="0"), [])

    def test_a_wrong_option_gets_one_line_that_names_it(self) -> None:
        for orders, cause in (
            (self.for_shards("2", "eight"), '--shards-per-gpu must be .* not "eight"'),
            (self.for_shards("2", "0"), 'not "0"'),
            (self.for_shards("2", ""), 'not ""'),
            (self.for_shards("2", "8,8", SLURM_JOB_GPUS="2"), "no number for GPU 2"),
            (self.for_shards("two", "8"), "SLURM_SHARDS_ON_NODE"),
            (self.orders("50", "--limits"), "no option --limits"),
        ):
            [order] = orders
            self.assertRegex(order, f"^print libelastic is not used: .*{cause}")

    def test_a_site_may_make_the_percentage_a_limit(self) -> None:
        orders = self.orders("30", "--mps-limits", ELASTIC_POLICY="off")
        self.assert_limits(orders, "30.00%")
        self.assertIn("unset CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", orders)

    def test_a_jobs_own_limit_holds_under_off(self) -> None:
        orders = self.orders("30", ELASTIC_POLICY="off", ELASTIC_MEMORY_LIMIT="1G")
        self.assertEqual(orders, [f"export LD_PRELOAD={self.library}"])

    def test_a_task_is_given_the_daemon_of_its_gpu_if_that_runs(self) -> None:
        pipes = self.prefix / "pipes_"

        def given(**settings: str) -> list[str]:
            return self.orders("30", f"--mps-pipes={pipes}", ELASTIC_POLICY="off", **settings)

        for gpu in ("2", "GPU-0f3c"):
            (self.prefix / f"pipes_{gpu}").mkdir()
            (self.prefix / f"pipes_{gpu}/control").touch()
        second = [f"export CUDA_MPS_PIPE_DIRECTORY={pipes}2", "export CUDA_VISIBLE_DEVICES=0"]
        self.assertEqual(given(SLURM_JOB_GPUS="2", CUDA_VISIBLE_DEVICES="2"), second)
        self.assertEqual(given(SLURM_JOB_GPUS="1", SLURM_STEP_GPUS="2", CUDA_MPS_PIPE_DIRECTORY=f"{pipes}1"), second)
        by_uuid = given(SLURM_JOB_GPUS="2", CUDA_VISIBLE_DEVICES="GPU-0f3c")
        self.assertEqual(by_uuid, [f"export CUDA_MPS_PIPE_DIRECTORY={pipes}GPU-0f3c"])
        self.assertEqual(given(SLURM_JOB_GPUS="1"), [])
        self.assertEqual(given(SLURM_JOB_GPUS="2", CUDA_MPS_PIPE_DIRECTORY=str(self.prefix / "own")), [])
        if os.geteuid() == 0:
            os.chown(f"{pipes}2", NOBODY, NOBODY)
            self.assertEqual(given(SLURM_JOB_GPUS="2"), [])
