"""Whichever system call fails or is interrupted, the output is the earlier one or the right one."""

import shutil
import signal

import pytest

from support.envpack import pack
from support.injection import calls_on, traced
from support.tiny_env import contents, tiny_env, write

WRITES = ("write", "pwrite64", "fdatasync", "linkat", "rename", "renameat", "renameat2")


class Repack:
    """A pack with --force over the output of an earlier, different environment."""

    def __init__(self, root, format_name, has_tmpfile=True):
        self.root, self.directory = root, root / "out"
        self.prefix = tiny_env(root / "env")
        output = self.directory / "packed"
        pack(self.prefix, output, "-f", "--format", format_name)
        self.earlier = contents(self.directory)
        shutil.copytree(self.directory, root / "earlier", symlinks=True)
        write(self.prefix / "etc/new", "new")
        self.args = ["-p", self.prefix, "-o", output, "-f", "--format", format_name]
        self.options = []
        if not has_tmpfile:
            staging = next(c for c in calls_on(root, self.args) if "O_TMPFILE" in c.line)
            self.options = [staging.gets("error=EOPNOTSUPP")]
        self.calls = calls_on(root, self.args, self.options)
        self.right = contents(self.directory)
        self.restore()

    def restore(self):
        shutil.rmtree(self.directory)
        shutil.copytree(self.root / "earlier", self.directory, symlinks=True)

    def run(self, call, fault):
        """The result, and "earlier", "right", or else the paths that are there."""
        result = traced([*self.options, call.gets(fault)], self.args)
        found = contents(self.directory)
        if found == self.earlier:
            return result, "earlier"
        self.restore()
        return result, "right" if found == self.right else sorted(found)

    def writes(self):
        return [call for call in self.calls if call.name in WRITES]


def mishandled(repack, calls, error, message):
    assert calls
    faults = []
    for call in calls:
        result, state = repack.run(call, f"error={error}")
        refused = (result.returncode, state) == (1, "earlier") and message in result.stderr
        # A call that has a fallback may fail without harm. A write has none.
        recovered = (result.returncode, state) == (0, "right") and "write" not in call.name
        if not (refused or recovered):
            faults.append(f"{call.line}: {result.returncode} {state} {result.stderr}")
    return faults


def test_an_io_error_in_each_call_in_turn(tmp_path):
    repack = Repack(tmp_path, "tar.gz")
    assert {"pread64", "getdents64", "write"} <= {call.name for call in repack.calls}
    assert mishandled(repack, repack.calls, "EIO", "Input/output error") == []


@pytest.mark.parametrize("format_name", ["tar.gz", "zip", "tar", "tar.zst", "tar.bz2", "tar.xz"])
def test_a_full_disk_at_each_write_in_turn(format_name, tmp_path):
    repack = Repack(tmp_path, format_name)
    assert mishandled(repack, repack.writes(), "ENOSPC", "No space left") == []


def test_a_directory_that_fails_part_way_leaves_nothing(tmp_path):
    repack = Repack(tmp_path, "no-archive")
    assert mishandled(repack, repack.writes(), "ENOSPC", "No space left") == []


def test_a_file_system_without_unnamed_files_is_left_clean(tmp_path):
    repack = Repack(tmp_path, "tar.gz", has_tmpfile=False)
    assert any(".envpack-" in call.line for call in repack.calls if call.name == "write")
    assert mishandled(repack, repack.writes(), "ENOSPC", "No space left") == []


@pytest.mark.parametrize(
    ("format_name", "has_tmpfile"), [("zip", True), ("tar.gz", False), ("no-archive", True)]
)
def test_a_signal_cleans_up_and_is_the_cause_of_death(format_name, has_tmpfile, tmp_path):
    repack = Repack(tmp_path, format_name, has_tmpfile)
    calls = [call for call in repack.calls if call.name != "openat"]
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    states = []
    for index, call in enumerate([*calls[:: len(calls) // 12], *repack.writes()[-3:]]):
        number = numbers[index % 3]
        result, state = repack.run(call, f"signal={number.name}")
        assert result.returncode == -number, call.line
        assert state in ("earlier", "right"), call.line
        states.append(state)
    assert states[0] == "earlier"
