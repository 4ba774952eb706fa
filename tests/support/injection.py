"""Making one system call of a pack fail, or a signal arrive during it, with strace."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from support.envpack import envpack_binary
from support.process import Arg, Completed, UnavailableError, require_program, run


@dataclass(frozen=True)
class Call:
    name: str
    number: int
    line: str

    def gets(self, fault: str) -> str:
        """strace's option for a fault such as "error=EIO" or "signal=SIGINT"."""
        return f"--inject={self.name}:{fault}:when={self.number}"


def traced(options: Sequence[Arg], args: Sequence[Arg], log: Arg = os.devnull) -> Completed:
    """Packs on one thread, since strace counts each thread's calls apart."""
    strace = require_program("strace", "strace")
    command = [strace, "-o", log, *options, envpack_binary(), "pack", "-q", "-j1", *args]
    # LeakSanitizer cannot run under ptrace.
    variables = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}
    # A background job inherits SIGINT ignored, and one under nohup SIGHUP. envpack respects that.
    return run(["env", "--default-signal=INT,HUP,TERM", *command], check=False, env=variables)


def calls_on(root: Path, args: Sequence[Arg], options: Sequence[str] = ()) -> list[Call]:
    """The calls of a successful pack that concern something under `root`."""
    log = root / "strace.log"
    result = traced(["-y", "-s0", *options], args, log)
    if "PTRACE_" in result.stderr:
        raise UnavailableError(f"strace cannot trace here: {result.stderr}")
    assert result.returncode == 0, result.stderr
    counts: Counter[str] = Counter()
    calls = []
    for line in log.read_text().splitlines():
        if match := re.match(r"(\w+)\(", line):
            counts[match[1]] += 1
            if str(root) in line and match[1] not in ("close", "fcntl"):
                calls.append(Call(match[1], counts[match[1]], line))
    return calls
