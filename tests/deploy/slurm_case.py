"""A real one-node Slurm for each class of tests, configured by deploy/slurm's examples, with the fake driver."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

from harness import BUILD, DEADLINE_SECONDS, FATBIN, PreloadTest, Run, Settings
from installation import AS_NOBODY, DEPLOY, ISOLATED, NOBODY, can_isolate, install_in, open_to_all

SLURM = BUILD / "slurm/usr"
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
SelectTypeParameters=CR_Core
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


class SlurmCase(PreloadTest):
    examples = "example"
    # In place of those in site-prolog.example.
    prolog_options: str | None = None

    folder: Path
    on_node: list[str]
    fake_driver: Settings

    @classmethod
    def setUpClass(cls) -> None:
        if not (SLURM / "sbin/slurmd-wlm").exists():
            raise unittest.SkipTest("`scripts/setup test`, as root on Debian or Ubuntu, unpacks Slurm")
        if not can_isolate():
            raise unittest.SkipTest("Slurm needs root, with the right to make namespaces")
        super().setUpClass()
        # Its sockets need a short path.
        folder = tempfile.TemporaryDirectory(dir="/tmp")
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        cls.configure(install_in(cls.folder))
        for name in ("sbatch", "scontrol", "srun"):
            shutil.copy(SLURM / "bin" / name, cls.folder / "bin")
        cls.fake_driver = open_to_all(cls.folder)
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
        installed = "/usr/share/elastic/slurm/task-prolog"
        script = (DEPLOY / "slurm/site-prolog.example").read_text().replace(installed, str(prolog))
        site_prolog = cls.folder / "site-prolog"
        if cls.prolog_options is not None:
            script = script.replace("--shards-per-gpu=8", cls.prolog_options.format(folder=cls.folder))
            prolog = site_prolog
        site_prolog.write_text(script)
        site_prolog.chmod(0o755)
        settings = (DEPLOY / f"slurm/slurm.conf.{cls.examples}").read_text()
        settings = settings.replace(installed, str(prolog)).replace("/etc/slurm/site-prolog", str(site_prolog))
        settings = settings.replace("NodeName=node1", "NodeName=node1 NodeAddr=127.0.0.1")
        (cls.folder / "slurm.conf").write_text(SITE.format(folder=cls.folder) + settings)
        devices = (DEPLOY / f"slurm/gres.conf.{cls.examples}").read_text()
        (cls.folder / "gres.conf").write_text(devices.replace("/dev/", f"{cls.folder}/"))
        (cls.folder / "nvidia0").symlink_to(os.devnull)
        (cls.folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        for name in ("state", "spool"):
            (cls.folder / name).mkdir()

    def program_line(self, scenario: str, **options: object) -> str:
        words = [f"{name}={value}" for name, value in {"image": self.folder / FATBIN.name, **options}.items()]
        return shlex.join([str(self.folder / "bin/scenarios"), scenario, *words])

    def users_folder(self) -> Path:
        folder = self.new_folder()
        os.chown(folder, NOBODY, NOBODY)
        return folder

    def queue(self, arguments: list[str], settings: Settings) -> tuple[Run, "subprocess.Popen[str]"]:
        """As an ordinary user. Nothing that is submitted preloads the library."""
        run = Run(self.users_folder())
        settings = {
            **self.fake_driver,
            "ELASTIC_CACHE_DIR": run.folder / "cache",
            "SLURM_CONF": self.folder / "slurm.conf",
            "PATH": f"{self.folder / 'bin'}:/usr/bin:/bin",
            **settings,
        }
        command = [*self.on_node, *AS_NOBODY, "sbatch", "--wait", "--output=stdout", "--error=stderr", *arguments]
        environment = self.environment(run.folder, settings, preload=())
        job = subprocess.Popen(command, cwd=run.folder, env=environment, stdout=subprocess.DEVNULL, text=True)
        self.addCleanup(job.wait)
        self.addCleanup(job.kill)
        return run, job

    def finish(self, run: Run, job: "subprocess.Popen[str]", status: int = 0) -> Run:
        try:
            run.status = job.wait(DEADLINE_SECONDS)
        except subprocess.TimeoutExpired:
            self.fail((self.folder / "daemons.log").read_text())
        logs = (path.read_text() for path in (run.folder / "stderr", self.folder / "daemons.log") if path.exists())
        self.assertEqual(run.status, status, "".join(logs))
        return run

    def submit(self, resource: str, script: str, settings: Settings) -> Run:
        return self.finish(*self.queue([f"--gres={resource}", "--wrap", script], settings))
