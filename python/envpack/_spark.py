"""Handing an environment to a SparkSession of this process, without spark-submit."""

from __future__ import annotations

import os
import sys
import time
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterable, Mapping, Protocol, TypeVar

from envpack._archives import project_of
from envpack._findings import EnvpackError, EnvpackWarning, failure
from envpack._keywords import as_options
from envpack._program import StrPath, run_json


class _Builder(Protocol):
    def config(self, key: str, value: Any) -> Any:
        """That of SparkSession.Builder, which changes the builder in place."""


_BuilderT = TypeVar("_BuilderT", bound=_Builder)


@dataclass
class _LastCall:
    """What this process was last configured with, when it was given no archive."""

    options: list[str] | None = None
    time: float | None = None


_last = _LastCall()


def configure_spark(
    builder: _BuilderT,
    archive: StrPath | None = None,
    *,
    project: StrPath | None = None,
    upload: StrPath | None = None,
    uri: str | None = None,
    ignore: Iterable[str] = (),
    **packing: Any,
) -> _BuilderT:
    """Makes the session's workers run this Python's environment, and returns `builder`.

    Call it after `builder.master(...)` and before `getOrCreate()`. It packs what has changed, with
    any keywords of `pack`, and stores it at `upload`. If a session that it configured has older
    code, it stops that, so that `getOrCreate()` starts a new one. It sets PYSPARK_PYTHON.

    Given ARCHIVE[#alias], it uses that instead. `uri` names a copy that the cluster can read.

    Raises EnvpackError, and changes nothing, if the environment will not start on that master or
    its Python is of another minor version than this one.
    """
    # A builder has no public way to read its settings.
    settings: Mapping[str, str] = getattr(builder, "_options", {})
    running = _running_context()
    if running is not None and (archive is not None or _last.options is None):
        raise _refusal("one is running, and it would keep its Python", "call spark.stop() first")
    master = _master_of(settings)
    report = _flags(
        archive, project, master=master, upload=upload, uri=uri, ignore=ignore, **packing
    )

    recipe = _settings_of(report["options"])
    if "spark.pyspark.python" not in recipe:
        raise _refusal(f"{archive} holds no Python", "pack an environment that has one")
    if running is not None and report["options"] != _last.options:
        running.stop()
    _last.options = report["options"] if archive is None else None
    if "--archives" in recipe:
        is_yarn = report["target"].startswith("yarn")
        key = "spark.yarn.dist.archives" if is_yarn else "spark.archives"
        others = settings.get(key) or report["default_archives"].get(key, "")
        builder.config(key, _with_archives(others, recipe["--archives"]))
    # Only spark-submit reads spark.pyspark.python. A SparkContext reads the variable.
    os.environ["PYSPARK_PYTHON"] = recipe["spark.pyspark.python"]
    return builder


def attach(
    spark: Any,
    archive: StrPath | None = None,
    *,
    project: StrPath | None = None,
    ignore: Iterable[str] = (),
    **packing: Any,
) -> None:
    """Makes the workers of a Spark Connect session run this Python's environment, or an archive.

    It packs and sends only what has changed, with any keywords of `pack`.
    """
    if not type(spark).__module__.startswith("pyspark.sql.connect"):
        hint = "call envpack.configure_spark(builder) before the session starts"
        raise _refusal("it is not one of Spark Connect", hint)
    report = _flags(archive, project, **{"for": "connect"}, ignore=ignore, **packing)
    exec(report["code"], {"spark": spark})


def _flags(archive: StrPath | None, project: StrPath | None, **keywords: Any) -> dict[str, Any]:
    if archive is None and not keywords.keys() & {"environment", "from_file", "name", "prefix"}:
        keywords["prefix"] = sys.prefix
        _warn_of_stale_modules()
    keywords.update(driver_python=sys.executable, project=project_of(archive, project))
    words = [] if archive is None else ["--", os.fspath(archive)]
    report, messages = run_json("flags", "--quiet", *as_options(**keywords), *words)
    if messages:
        warnings.warn(messages, EnvpackWarning, stacklevel=3)
    return report


def _warn_of_stale_modules() -> None:
    """Python keeps a module as it was imported, so only the workers get an edit."""
    since, _last.time = _last.time, time.time()
    if since is None or any(name.endswith("autoreload") for name in sys.modules):
        return
    paths = {
        name: getattr(module, "__dict__", {}).get("__file__") or ""
        for name, module in list(sys.modules.items())
    }
    stale = [
        name
        for name, path in paths.items()
        if name != "__main__" and Path(path).is_file() and Path(path).stat().st_mtime > since
    ]
    if stale:
        message = (
            f"the workers get the new {', '.join(sorted(stale))}, but this process may still have "
            "the old: use importlib.reload, or %autoreload in a notebook"
        )
        warnings.warn(message, EnvpackWarning, stacklevel=4)


def _refusal(cause: str, hint: str) -> EnvpackError:
    return failure("cannot configure the session", cause, hint)


def _running_context() -> Any:
    context = getattr(sys.modules.get("pyspark"), "SparkContext", None)
    running = getattr(context, "_active_spark_context", None)
    session = getattr(sys.modules.get("pyspark.sql"), "SparkSession", None)
    # Stopping a session also makes the JVM forget it.
    return running and (getattr(session, "_instantiatedSession", None) or running)


def _master_of(settings: Mapping[str, str]) -> str:
    if "spark.remote" in settings or "SPARK_REMOTE" in os.environ:
        raise _refusal(
            "Spark Connect takes archives once the session has started",
            "call envpack.attach(spark) on the session",
        )
    master = settings.get("spark.master") or os.environ.get("MASTER")
    if not master:
        raise _refusal("the settings depend on its master", "call builder.master(...) first")
    return master


def _settings_of(options: list[str]) -> dict[str, str]:
    """spark-submit's options by name, with each `--conf KEY=VALUE` under KEY."""
    settings = {}
    for name, value in zip(options[::2], options[1::2]):
        if name == "--conf":
            name, _, value = value.partition("=")
        settings[name] = value
    return settings


def _with_archives(archives: str, added: str) -> str:
    """Replaces archives of the same aliases, so that a notebook's cell can be run again."""
    alias = "#" + added.split(",")[0].rpartition("#")[2]
    ours = (alias, alias + "-project")
    kept = [other for other in archives.split(",") if other and not other.strip().endswith(ours)]
    return ",".join([*kept, added])
