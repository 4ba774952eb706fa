"""A conda environment that packs in milliseconds, for tests that pack hundreds of times."""

from __future__ import annotations

import json
import random
import shutil
from pathlib import Path

SITE = "lib/python3.11/site-packages"


def write(path: Path, content: str | bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def tiny_env(prefix: Path, noise: int = 0, reverse: bool = False) -> Path:
    """Its Python only exits. `noise` adds that many bytes which do not compress."""
    files: dict[str, str | bytes] = {
        "conda-meta/history": "",
        "conda-meta/a-1.0-0.json": json.dumps({"name": "a", "files": ["etc/a.conf"]}),
        "conda-meta/state": json.dumps({"env_vars": {"DATA": f"{prefix}/share"}}),
        "etc/a.conf": f"home={prefix}\n",
        "lib/python3.11/os.py": "import sys\n",
        "lib/python3.11/encodings/__init__.py": "import codecs\n",
        f"{SITE}/b-1.dist-info/RECORD": "b.py,,\n",
        f"{SITE}/b.py": "import sys\n",
    }
    if noise:
        files["share/noise"] = random.Random(noise).randbytes(noise)
    for name in sorted(files, reverse=reverse):
        write(prefix / name, files[name])
    (prefix / "bin").mkdir()
    shutil.copy("/bin/true", prefix / "bin/python3.11")
    (prefix / "bin/python").symlink_to("python3.11")
    return prefix


def install(prefix: Path, name: str, files: dict[str, str], requires: str = "") -> None:
    """As pip would install version 1 of `name`."""
    info = f"{name}-1.dist-info"
    files = files | {f"{info}/METADATA": f"Requires-Dist: {requires}\n" * bool(requires)}
    for path, text in files.items():
        write(prefix / SITE / path, text)
    write(prefix / SITE / info / "RECORD", "".join(f"{path},,\n" for path in files))


def install_editable(prefix: Path, project: Path, code: str = "src") -> None:
    """As hatchling would install it, by the name of its folder."""
    name = project.name
    url = json.dumps({"url": project.as_uri(), "dir_info": {"editable": True}})
    files = {f"{name}.pth": str(project / code), f"{name}-1.dist-info/direct_url.json": url}
    install(prefix, name, files)


def contents(root: Path) -> dict[str, bytes | None]:
    """Everything under `root`, hidden or not, with the bytes of each file."""
    return {
        str(path.relative_to(root)): path.read_bytes() if path.is_file() else None
        for path in root.rglob("*")
    }
