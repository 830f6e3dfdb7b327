"""warpproof-slurm on a real one-node Slurm, in a network namespace that has only its own loopback."""

import json
import os
import shutil
import signal
import subprocess
import time
import unittest

from test_command_line import ENDLESS
from tool import BINARY, ROOT, InFolder, results

CONFIGURATION = """ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket,cred_expire=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=ALL Default=YES State=UP
"""

# Leaving the namespace's first process ends every other in it.
CLUSTER = """set -e
ip link set lo up
ip address add 127.0.0.2/8 dev lo
hostname localhost
mungekey --create --keyfile munge.key
munged --force --key-file="$PWD/munge.key" --socket="$PWD/munge.socket" --pid-file="$PWD/munge.pid" \
  --log-file="$PWD/munge.log" --seed-file="$PWD/munge.seed"
slurmctld -D >slurmctld.log 2>&1 &
slurmd -D >slurmd.log 2>&1 &
echo >started
read -r _
"""

# The first try of shard 2 also gets tests that never end, so it is killed with a part of its results written.
STALLING = """#!/bin/bash
if [[ $SLURM_ARRAY_TASK_ID == 2 && ! -e stalled ]]; then
  echo "$SLURM_JOB_ID" >stalled.draft && mv stalled.draft stalled
  exec "{binary}" "$1" "$2" endless "${{@:3}}" -j1 --timeout 200
fi
echo "$SLURM_ARRAY_TASK_ID" >>ran
exec "{binary}" "$@"
"""

ISOLATE = ["unshare", "--net", "--uts", "--pid", "--mount-proc", "--kill-child"]


def can_run_a_cluster():
    if not all(map(shutil.which, ("slurmctld", "slurmd", "sbatch", "munged", "ip"))) or os.geteuid() != 0:
        return False
    return subprocess.run([*ISOLATE, "true"], capture_output=True).returncode == 0


def timeless(found):
    return sorted(({**one, "seconds": 0} for one in found), key=lambda one: one["file"])


def write_endless(test):
    for index in range(12):
        test.write(f"endless/{index}.cu", ENDLESS)


class Task(InFolder):
    def test_a_shard_whose_warpproof_is_ended_does_not_count_as_finished(self):
        write_endless(self)
        wrapper = self.write("wrapper", f'#!/bin/bash\necho $$ >pid\nexec "{BINARY}" "$@"\n')
        wrapper.chmod(0o755)
        environment = {**os.environ, "WARPPROOF": str(wrapper), "SLURM_ARRAY_TASK_ID": "1", "SLURM_JOB_ID": "7"}
        tests = [ROOT / "litmus" / "classic" / "MP.litmus", "endless"]
        command = [ROOT / "scripts" / "warpproof-slurm", "--task", "1", ".", "check", "-j1", *tests]
        draft = self.folder / "1.7.0.draft"
        with subprocess.Popen(command, cwd=self.folder, env=environment) as task:
            while task.poll() is None and not (draft.exists() and draft.read_text()):
                time.sleep(0.02)
            os.kill(int((self.folder / "pid").read_text()), signal.SIGTERM)
        self.assertEqual((task.returncode, list(self.folder.glob("*.jsonl"))), (143, []))


@unittest.skipUnless(
    can_run_a_cluster(), "needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2"
)
class Slurm(InFolder):
    def setUp(self):
        super().setUp()
        self.write("stalling", STALLING.format(binary=BINARY)).chmod(0o755)
        configuration = self.write("slurm.conf", CONFIGURATION.format(folder=self.folder))
        self.environment = {**os.environ, "SLURM_CONF": str(configuration), "WARPPROOF": str(self.folder / "stalling")}
        self.cluster = subprocess.Popen(
            [*ISOLATE, "bash", "-c", CLUSTER], cwd=self.folder, env=self.environment, stdin=subprocess.PIPE
        )
        self.addCleanup(self.cluster.communicate)
        self.wait_for("started")

    def wait_for(self, name):
        deadline = time.monotonic() + 90
        while not (self.folder / name).exists() or not (self.folder / name).read_text():
            if time.monotonic() > deadline or self.cluster.poll() is not None:
                self.fail(f"no file '{name}'\n" + "".join(log.read_text() for log in self.folder.rglob("*.log")))
            time.sleep(0.1)
        return (self.folder / name).read_text().strip()

    def start(self, *command):
        inside = ["nsenter", f"--target={self.cluster.pid}", "--net", "--uts", *command]
        process = subprocess.Popen(inside, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE, text=True)
        self.addCleanup(process.kill)
        return process

    def finish(self, process):
        return process.communicate(timeout=200)[0], process.returncode

    def test_the_merged_result_equals_a_single_runs_after_a_shard_is_killed_and_requeued(self):
        suite = ROOT / "litmus" / "classic"
        write_endless(self)
        command = [ROOT / "scripts" / "warpproof-slurm", "3", "the results", "--", "check", suite]
        submission = self.start(*command)
        job = self.wait_for("stalled")
        self.wait_for(f"the results/2.{job}.0.draft")
        self.assertEqual(self.finish(self.start("scontrol", "requeue", job))[1], 0)
        report, status = self.finish(submission)
        expected = timeless(results("check", suite))
        merged = self.folder / "the results" / "results.jsonl"
        self.assertEqual(status, 0)
        self.assertEqual(sorted(self.wait_for("ran").split()), ["1", "2", "3"])
        self.assertEqual(list(merged.parent.glob("*.draft")), [])
        self.assertRegex(report, rf"total +{len(expected)} ")
        self.assertEqual(timeless(map(json.loads, merged.read_text().splitlines())), expected)

        # Given again, the command runs only what is missing; and the folder takes no other command.
        (self.folder / "the results" / "3.jsonl").unlink()
        (self.folder / "ran").unlink()
        self.assertEqual(self.finish(self.start(*command))[1], 0)
        self.assertEqual((self.folder / "ran").read_text().split(), ["3"])
        self.assertEqual(timeless(map(json.loads, merged.read_text().splitlines())), expected)
        self.assertEqual(self.finish(self.start(*command, "--model", "sc"))[1], 2)
