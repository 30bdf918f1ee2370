"""`srun` under a real Slurm, on the mock driver: `ctest -C slurm -R slurm`, as root.

It needs slurmctld, slurmd, slurm-client and munge. The cluster has a network namespace to itself,
with only a loopback device, and its own keys and files, so it meets no other Slurm.
"""

import fcntl
import json
import os
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

from mock_machine import MockMachineTest

SKIPPED = 77
SIOCSIFFLAGS, SIOCSIFADDR, IFF_UP = 0x8914, 0x8916, 1

CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={home}/munge
StateSaveLocation={home}
SlurmdSpoolDir={home}
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
PlugStackConfig={home}/plugstack.conf
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=localhost Default=YES
"""

# Only rank 1 has the second kernel.
STEPS = """
    for step in range(12):
        gpu.launch(b"first", 1)
        gpu.launch(b"second", 8 * int(os.environ["SLURM_PROCID"]))
        gpu.runs()
"""


def start_loopback():
    with socket.socket() as probe:
        fcntl.ioctl(probe, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
        # Slurm asks for addresses of the kinds that the machine has, and 127.0.0.1 does not count.
        address = struct.pack("16sH2x4s16x", b"lo:1", socket.AF_INET, bytes([127, 0, 0, 2]))
        fcntl.ioctl(probe, SIOCSIFADDR, address)
    socket.sethostname("localhost")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)


class Slurm(MockMachineTest):
    @classmethod
    def start(cls, *command):
        with (cls.home / f"{command[0]}.log").open("w") as log:
            daemon = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | cls.cluster)
        cls.addClassCleanup(daemon.wait)
        cls.addClassCleanup(daemon.terminate)

    @classmethod
    def setUpClass(cls):
        start_loopback()
        home = cls.home = Path(tempfile.mkdtemp(prefix="ht-slurm-"))
        cls.addClassCleanup(shutil.rmtree, home)
        home.chmod(0o755)
        cls.cluster = {"SLURM_CONF": str(home / "slurm.conf")}
        (home / "slurm.conf").write_text(CONFIGURATION.format(home=home))
        (home / "key").touch(0o600)
        (home / "key").write_bytes(os.urandom(128))
        files = [f"--{name}-file={home}/{name}" for name in ("key", "pid", "seed")]
        cls.start("munged", "--foreground", f"--socket={home}/munge", *files)
        wait_until((home / "munge").exists)
        cls.start("slurmctld", "-D")
        cls.start("slurmd", "-D")

    def setUp(self):
        super().setUp()
        self.install_build()
        self.env |= self.cluster
        self.tracer = self.prefix / "bin/hopper-trace"

    def report(self):
        traces = sorted(self.work.glob("*.htrace"))
        return json.loads(self.run_command(self.tracer, "report", "--format=json", *traces).stdout)

    def assert_both_ranks_are_summed(self):
        report = self.report()
        self.assertEqual(sorted(process["rank"] for process in report["processes"]), [0, 1])
        self.assertTrue(report["complete"] and report["launches"])
        calls = {row["name"]: row["calls"] for row in report["summary"]["kernels"]}
        self.assertEqual(calls, {"first": 24, "second": 96})
        # The mock's durations are the host's, so either may be.
        self.assertIn(report["summary"]["slowest"]["rank"], (0, 1))

    def test_each_task_writes_a_trace_of_its_own(self):
        self.run_program(STEPS, "srun", "-n2", self.tracer)
        names = sorted(path.name for path in self.work.glob("*.htrace"))
        self.assertEqual([name.split(".")[-2] for name in names], ["rank0", "rank1"])
        self.assert_both_ranks_are_summed()

    def test_tasks_on_this_machine_are_followed_through_srun(self):
        self.run_program(STEPS, self.tracer, "-o", "job.htrace", "srun", "-n2")
        self.assert_both_ranks_are_summed()

    def test_a_tasks_status_is_the_jobs(self):
        self.run_program(STEPS + "    raise SystemExit(3)", "srun", "-n2", self.tracer, status=3)

    def test_a_cancelled_job_leaves_its_traces(self):
        cancel = """
    import time
    open(f"ready-{os.environ['SLURM_PROCID']}", "w").close()
    while not (os.path.exists("ready-0") and os.path.exists("ready-1")):
        time.sleep(0.05)
    os.system("scancel $SLURM_JOB_ID")
    time.sleep(60)
"""
        self.run_program(STEPS + cancel, "srun", "-n2", self.tracer, status=143)
        ranks = {launch["pid"] for launch in self.report()["launches"]}
        self.assertEqual(len(ranks), 2)


if __name__ == "__main__":
    os.environ["PATH"] += ":/usr/sbin"
    if os.geteuid() or not all(map(shutil.which, ["srun", "slurmctld", "slurmd", "munged"])):
        sys.exit(SKIPPED)
    if not os.environ.get("HT_HAS_OWN_NETWORK"):
        os.environ["HT_HAS_OWN_NETWORK"] = "1"
        os.execvp("unshare", ["unshare", "--net", "--uts", sys.executable, "-B", *sys.argv])
    unittest.main()
