"""A stand-in for a cluster node: it has the archive and nothing of the build machine."""

from __future__ import annotations

import contextlib
import os
import stat
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from support.conda_envs import cache_dir
from support.process import Arg, Completed, run
from support.sandbox import require_sandbox, run_sandboxed

NOBODY = 65534
_MEMORY = Path("/dev/shm").resolve()
_APPLICATION = "application_1700000000000_0001"
_CONTAINER = "container_e01_1700000000000_0001_01_000002"


class Worker:
    """Runs commands as a YARN container does. Use it as a context manager.

    Commands see the unpacked archives read-only, have no variables, and run as another user
    when the tests run as root. Cached environments and their package cache are always hidden;
    name any other source environment, base Python or host file in `hidden`.
    """

    def __init__(self, hidden: Iterable[Arg] = ()) -> None:
        require_sandbox()
        self.hidden: list[Arg] = [cache_dir(), *hidden]
        self.uid = NOBODY if os.geteuid() == 0 else None
        self._directory = tempfile.TemporaryDirectory(prefix="envpack-worker-", dir=_public_tmp())
        self.root = Path(self._directory.name).resolve()
        self.filecache = self.root / "nm-local-dir/filecache"
        self.container = (
            self.root / "nm-local-dir/usercache/user/appcache" / _APPLICATION / _CONTAINER
        )
        self.filecache.mkdir(parents=True)
        self.container.mkdir(parents=True)
        _set_public_modes(self.root)
        if self.uid is not None:
            os.chown(self.container, self.uid, self.uid)

    def __enter__(self) -> Worker:
        return self

    def __exit__(self, *_: object) -> None:
        self._directory.cleanup()

    def new_cache_entry(self) -> Path:
        """An empty directory in the node's file cache, for another unpacker to fill."""
        entry = Path(tempfile.mkdtemp(dir=self.filecache))
        entry.chmod(0o755)
        return entry

    def localize(self, archive: Path, alias: str = "environment", root: Path | None = None) -> Path:
        """Unpacks a tar.gz as YARN does, links it as `alias`, and returns its real root."""
        root = root or self.new_cache_entry() / archive.name
        root.mkdir()
        script = 'set -o pipefail; gzip -dc "$0" | tar -xf - -C "$1"'
        run(["bash", "-c", script, archive, root])
        _set_public_modes(root)
        return self.link(root, alias)

    def link(self, root: Path, alias: str = "environment") -> Path:
        """Makes `root`, a tree in the file cache, `./alias` in the container. Returns `root`."""
        (self.container / alias).symlink_to(root)
        return root

    def run(
        self, *command: Arg, env: Mapping[str, str] | None = None, check: bool = True, **options
    ) -> Completed:
        """Runs `command` in the container's directory, the only writable one under `root`."""
        return run_sandboxed(
            command,
            cwd=self.container,
            env=env or {},
            hidden=self.hidden,
            read_only=[self.filecache],
            uid=self.uid,
            check=check,
            **options,
        )

    def python(self, code: str, *args: Arg, alias: str = "environment") -> str:
        """What `./alias/bin/python -c CODE ARGS` prints, stripped. It must succeed."""
        return self.run(f"./{alias}/bin/python", "-c", code, *args).stdout.strip()


@contextlib.contextmanager
def large_scratch() -> Iterator[Path]:
    """A directory for whole environments: in memory, if there is room."""
    with tempfile.TemporaryDirectory(prefix="envpack-scratch-", dir=_public_tmp()) as name:
        yield Path(name).resolve()


def _public_tmp() -> Path:
    """Another user must be able to reach the worker, which rules out pytest's directories."""
    if "TMPDIR" not in os.environ and _memory_is_usable():
        return _MEMORY
    preferred = Path(tempfile.gettempdir()).resolve()
    searchable = all(path.stat().st_mode & stat.S_IXOTH for path in (preferred, *preferred.parents))
    return preferred if searchable else Path("/tmp")


def _memory_is_usable() -> bool:
    """Deleting an environment from a busy disk takes longer than packing and testing it."""
    if not _MEMORY.is_dir():
        return False
    status = os.statvfs(_MEMORY)
    return not status.f_flag & os.ST_NOEXEC and status.f_bavail * status.f_frsize >= 6 << 30


def _set_public_modes(root: Path) -> None:
    """YARN overwrites every mode after unpacking a public resource."""
    root.chmod(0o755)
    for path in root.iterdir():
        if path.is_symlink():
            continue
        if path.is_dir():
            _set_public_modes(path)
        else:
            path.chmod(0o555)
