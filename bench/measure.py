"""Times whole processes, and refuses to time one that gave the wrong answer."""

import os
import re
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

REPEAT_SECONDS = 1.5
MAX_REPEATS = 9
CAPPED = "stopped unfinished"


@dataclass(frozen=True)
class Command:
    words: Sequence[object]
    expect: str  # a pattern that the output must hold
    times: int = 1  # at least this often
    environment: dict[str, str] = field(default_factory=dict)
    all_cores: bool = False


@dataclass(frozen=True)
class Cost:
    cpu: float = 0
    wall: float = 0
    megabytes: float = 0
    problem: str = ""

    def __add__(self, other: "Cost") -> "Cost":
        peak = max(self.megabytes, other.megabytes)
        return Cost(self.cpu + other.cpu, self.wall + other.wall, peak, self.problem or other.problem)


def run_once(command: Command, cap: int, folder: Path) -> Cost:
    def restrict() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (cap, cap))
        if not command.all_cores:
            os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    with tempfile.TemporaryFile() as output:
        start = time.monotonic()
        process = subprocess.Popen(
            [str(word) for word in command.words],
            stdout=output,
            stderr=output,
            cwd=folder,
            env=os.environ | command.environment,
            preexec_fn=restrict,
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.monotonic() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        pattern = re.compile(command.expect.encode())
        matches = sum(bool(pattern.search(line)) for line in output)
    cpu = usage.ru_utime + usage.ru_stime
    problem = ""
    if process.returncode < 0:
        # The kernel's count for the limit runs a little ahead of the one that it reports.
        problem = CAPPED if cpu >= 0.8 * cap else f"signal {-process.returncode}"
    elif matches < command.times:
        problem = f"{matches} of {command.times} answers"
    return Cost(cpu, wall, usage.ru_maxrss / 1024, problem)


def measure(command: Command, cap: int, folder: Path) -> Cost:
    """The median of a few runs, or the only run of a slow command."""
    costs = [run_once(command, cap, folder)]
    while len(costs) < MAX_REPEATS and sum(cost.cpu for cost in costs) < REPEAT_SECONDS and not costs[-1].problem:
        costs.append(run_once(command, cap, folder))
    middle = statistics.median_low(cost.cpu for cost in costs)
    return costs[-1] if costs[-1].problem else next(cost for cost in costs if cost.cpu == middle)
