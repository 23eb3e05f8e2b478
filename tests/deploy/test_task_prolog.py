"""What the task prolog tells Slurm, for jobs of every kind."""

from harness import SANITIZER, PreloadTest
from installation import install_in


class TaskPrologTest(PreloadTest):
    def setUp(self) -> None:
        self.prefix = self.new_folder().resolve()
        self.prolog = install_in(self.prefix)
        self.library = self.prefix / "lib/libelastic.so"

    def orders(self, share: str, **settings: str) -> list[str]:
        run = self.execute([self.prolog], {"CUDA_MPS_ACTIVE_THREAD_PERCENTAGE": share, **settings}, preload=())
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
