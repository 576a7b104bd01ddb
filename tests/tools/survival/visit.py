"""Usage: visit.py try PID SOCKET               prints the ways into a job that are open
visit.py pose SOCKET USER COMMAND...  runs a command while USER holds the socket's name
"""

import os
import socket
import struct
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path


def ask_launcher(name: str) -> None:
    """Asks for a rank that does not exist. Even a refusal is only for the job's own user."""
    with socket.socket(socket.AF_UNIX) as caller:
        caller.connect("\0" + name)
        caller.sendall(struct.pack("6i", 4, 1, 0, 0, 99, 1))
        if not caller.recv(1):
            raise ConnectionResetError


def is_open(way: Callable[[], object]) -> bool:
    try:
        way()
    except (PermissionError, ConnectionError):
        return False
    return True


def try_ways(pid: int, name: str) -> None:
    process = Path(f"/proc/{pid}")
    ways: dict[str, Callable[[], object]] = {
        "descriptors": lambda: [entry.readlink() for entry in (process / "fd").iterdir()],
        "environment": (process / "environ").read_bytes,
        "launcher": lambda: ask_launcher(name),
        "signal": lambda: os.kill(pid, 0),
    }
    if process.stat().st_uid != os.getuid():  # Yama may keep even the owner from this one.
        ways["memory"] = lambda: (process / "mem").open("rb")
    print(*[label for label, way in ways.items() if is_open(way)])


def pose(name: str, user: int, command: list[str]) -> None:
    with socket.socket(socket.AF_UNIX) as listener:
        os.seteuid(user)
        listener.bind("\0" + name)
        listener.listen()
        os.seteuid(0)
        sys.exit(subprocess.call(command, timeout=20))


if sys.argv[1] == "try":
    try_ways(int(sys.argv[2]), sys.argv[3])
else:
    pose(sys.argv[2], int(sys.argv[3]), sys.argv[4:])
