"""Usage: kills.py CIRCUIT JOBS SEED

Starts endless jobs, and signals one process of each at a random moment. This process adopts
orphans, so a job has left nothing exactly when it has no child.
"""

import contextlib
import ctypes
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
PATIENCE_SECONDS = 30
RANKS = 3
LEGS = ["forever", "messages", "collectives", "communicators", "windows"]
LAYOUTS: list[list[str]] = [
    [],
    ["--mca", "flow_budget", "1"],
    ["--mca", "btl", "self,tcp", "--mca", "tcp_include", "lo"],
]
if (Path.home() / "shell").exists():  # The script has pretended hosts.
    LAYOUTS.append(["-H", "localhost:1,other:2"])


def read(path: str) -> str:
    try:
        return Path(path).read_text()
    except (FileNotFoundError, ProcessLookupError):
        return ""


def descendants(pid: int) -> list[int]:
    children = [int(word) for word in read(f"/proc/{pid}/task/{pid}/children").split()]
    return children + [each for child in children for each in descendants(child)]


def eventually(holds: Callable[[], bool]) -> bool:
    start = time.monotonic()
    while not holds():
        waited = time.monotonic() - start
        if waited > PATIENCE_SECONDS:
            return False
        time.sleep(0.0002 + waited / 20)
    return True


def none_left() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return True
    return False


def strike(dice: random.Random, launcher: int, output: Callable[[], str]) -> tuple[str, int]:
    """Half of the blows fall while the job starts. Returns the victim's name and the signal,
    which is 0 if the job has gone wrong by itself.
    """
    processes = dice.randrange(RANKS + 2) if dice.randrange(2) else sys.maxsize
    if not eventually(lambda: bool(output()) or len(descendants(launcher)) >= processes):
        return "nothing", 0
    time.sleep(dice.random() ** 3 / 100)
    victim = dice.choice([launcher, *descendants(launcher)])
    name = read(f"/proc/{victim}/comm").strip()
    # Keepers ignore the others on purpose, and so may a shell.
    gentle = [signal.SIGINT, signal.SIGTERM] if victim == launcher or name == "circuit" else []
    number = dice.choice([signal.SIGKILL, *gentle])
    if not name or output() not in ("", "completed\n"):
        return "nothing", 0
    os.kill(victim, number)
    return "agent" if name == "mpirun" and victim != launcher else name, number


def try_job(dice: random.Random, circuit: str) -> tuple[str, float]:
    """Returns the victim's name, and the seconds until no process was left."""
    wrapper: list[str] = dice.choice([[], [], ["sh", "-c", '"$0" "$@"; true']])
    command = ["mpirun", "-n", str(RANKS), *dice.choice(LAYOUTS), *wrapper, circuit, *LEGS]
    with tempfile.TemporaryFile() as log:

        def output() -> str:
            return os.pread(log.fileno(), 1 << 16, 0).decode()

        job = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        name, number = strike(dice, job.pid, output)
        struck = time.monotonic()
        if not number:
            fault = "does not run"
        elif not eventually(lambda: job.poll() is not None):
            fault = "hangs"
        elif not eventually(none_left):
            fault = "leaves processes"
        elif job.returncode == 0 or re.search(r"circuit\.c:\d+:|signal 11", output()):
            fault = f"ends wrongly, with status {job.returncode},"
        else:
            return name, time.monotonic() - struck
        left = descendants(os.getpid())
        names = [read(f"/proc/{pid}/comm").strip() for pid in left]
        for pid in left:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        sys.exit(f"{command} {fault} after signal {number} to {name}; left: {names}\n{output()}")


def main(circuit: str, jobs: str, seed: str) -> None:
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # It may have come ignored.
    dice = random.Random(int(seed))
    results = [try_job(dice, circuit) for _ in range(int(jobs))]
    times = sorted(seconds for _, seconds in results)
    print("victims:", dict(Counter(name for name, _ in results)))
    print(f"all gone after {times[len(times) // 2]:.2f} s (median), {times[-1]:.2f} s (longest)")


if __name__ == "__main__":
    main(*sys.argv[1:])
