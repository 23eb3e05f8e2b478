"""Jobs on a real one-node Slurm, configured by deploy/slurm's examples, with the fake driver."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

from harness import BUILD, DEADLINE_SECONDS, FATBIN, FIXED, INPUTS, PreloadTest, Run, Settings
from installation import DEPLOY, install_in

SLURM = BUILD / "slurm/usr"
ISOLATED = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
SITE = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
MpiDefault=none
MailProg=/bin/true
ProctrackType=proctrack/pgid
TaskPlugin=task/none
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MessageTimeout=60
ReturnToService=2
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
PartitionName=all Nodes=ALL Default=YES
"""
SHOW = 'echo "$ELASTIC_WEIGHT|$CUDA_MPS_ACTIVE_THREAD_PERCENTAGE|$(grep -c -m 1 libelastic.so /proc/self/maps)"'
LAUNCH = shlex.join([str(INPUTS / "scenarios"), "launch", f"image={FATBIN}"])


def why_slurm_cannot_run() -> str | None:
    if not (SLURM / "sbin/slurmd-wlm").exists():
        return "Slurm is not in the build folder: `scripts/setup test`, as root on Debian or Ubuntu, unpacks it"
    if os.geteuid() != 0 or not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"]).returncode != 0:
        return "Slurm needs root, with the right to make namespaces"
    return None


class SlurmTest(PreloadTest):
    folder: Path
    on_node: list[str]

    @classmethod
    def setUpClass(cls) -> None:
        if reason := why_slurm_cannot_run():
            raise unittest.SkipTest(reason)
        super().setUpClass()
        # Its sockets need a short path.
        folder = tempfile.TemporaryDirectory(dir="/tmp")
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        cls.configure(install_in(cls.folder))
        node = subprocess.Popen(
            [*ISOLATED, sys.executable, Path(__file__).with_name("slurm_node.py"), SLURM / "sbin", cls.folder],
            env={"PATH": os.environ["PATH"], "SLURM_CONF": str(cls.folder / "slurm.conf")},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        cls.addClassCleanup(node.communicate)
        assert node.stdout and node.stdout.readline() == b"started\n"
        cls.on_node = ["nsenter", f"--net=/proc/{node.pid}/ns/net"]
        cls.wait_for_node()

    @classmethod
    def wait_for_node(cls) -> None:
        """Until it has told the controller of its GPU, a job that asks for MPS may be refused."""
        command = [*cls.on_node, str(SLURM / "bin/sinfo"), "--noheader", "--format=%T"]
        environment = {"PATH": os.environ["PATH"], "SLURM_CONF": str(cls.folder / "slurm.conf")}
        deadline = time.monotonic() + DEADLINE_SECONDS
        while subprocess.run(command, env=environment, capture_output=True).stdout != b"idle\n":
            assert time.monotonic() < deadline, (cls.folder / "daemons.log").read_text()
            time.sleep(0.2)

    @classmethod
    def configure(cls, prolog: Path) -> None:
        settings = (DEPLOY / "slurm/slurm.conf.example").read_text()
        settings = settings.replace("/usr/share/elastic/slurm/task-prolog", str(prolog))
        settings = settings.replace("NodeName=node1", "NodeName=node1 NodeAddr=127.0.0.1")
        (cls.folder / "slurm.conf").write_text(SITE.format(folder=cls.folder) + settings)
        devices = (DEPLOY / "slurm/gres.conf.example").read_text()
        (cls.folder / "gres.conf").write_text(devices.replace("/dev/", f"{cls.folder}/"))
        (cls.folder / "nvidia0").symlink_to(os.devnull)
        (cls.folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        for name in ("state", "spool"):
            (cls.folder / name).mkdir()

    def submit(self, resource: str, script: str, settings: Settings) -> Run:
        """Nothing that is submitted preloads the library."""
        run = Run(self.new_folder())
        environment = self.environment(run.folder, settings, preload=())
        environment |= {"SLURM_CONF": str(self.folder / "slurm.conf"), "PATH": f"{SLURM / 'bin'}:{os.environ['PATH']}"}
        files = [f"--chdir={run.folder}", "--output=stdout", "--error=stderr"]
        command = [*self.on_node, "sbatch", "--wait", f"--gres={resource}", *files, "--wrap", script]
        try:
            done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=DEADLINE_SECONDS)
        except subprocess.TimeoutExpired:
            self.fail((self.folder / "daemons.log").read_text())
        self.assertEqual(done.returncode, 0, done.stderr + (self.folder / "daemons.log").read_text())
        run.status = done.returncode
        return run

    def test_an_mps_job_and_its_steps_run_elastic_with_its_share_as_their_weight(self) -> None:
        run = self.submit("mps:30", f"({SHOW}; srun sh -c {shlex.quote(SHOW)}) >shown; srun {LAUNCH}", FIXED)
        self.assertEqual((run.folder / "shown").read_text(), "30||1\n" * 2)
        self.assertEqual(set(run.modes), {"loop"})
        self.assert_each_ran_once(run)
        self.assertEqual(sum(kernel["launches"]["loop"] for kernel in run.report["kernels"]), len(run.asked))

    def test_a_job_with_a_whole_gpu_is_left_alone(self) -> None:
        run = self.submit("gpu:1", f"{SHOW} >shown; {LAUNCH}", FIXED)
        self.assertEqual((run.folder / "shown").read_text(), "||0\n")
        self.assertEqual(set(run.modes), {"native"})
