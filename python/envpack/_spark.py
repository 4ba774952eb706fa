"""Handing an archive to a SparkSession that starts in this process, without spark-submit."""

from __future__ import annotations

import os
import sys
import warnings
from typing import Any, Iterable, Mapping, Protocol, TypeVar

from envpack._findings import EnvpackError, EnvpackWarning
from envpack._program import StrPath, as_options, failure, run_json


class _Builder(Protocol):
    def config(self, key: str, value: Any) -> Any:
        """That of SparkSession.Builder, which changes the builder in place."""


_BuilderT = TypeVar("_BuilderT", bound=_Builder)


def configure_spark(
    builder: _BuilderT, archive: StrPath, *, uri: str | None = None, ignore: Iterable[str] = ()
) -> _BuilderT:
    """Makes the session's workers run the Python of ARCHIVE[#alias], and returns `builder`.

    Call it after `builder.master(...)` and before `getOrCreate()`. It sets PYSPARK_PYTHON in this
    process. `uri` names a copy that the cluster can already read.

    Raises EnvpackError, and changes nothing, if the archive will not start on that master or
    its Python is of another minor version than this one.
    """
    # A builder has no public way to read its settings.
    settings: Mapping[str, str] = getattr(builder, "_options", {})
    _require_no_session()
    master = _master_of(settings)
    options = as_options(master=master, driver_python=sys.executable, uri=uri, ignore=ignore)
    report, messages = run_json("flags", *options, "--", os.fspath(archive))
    if messages:
        warnings.warn(messages, EnvpackWarning, stacklevel=2)

    recipe = _settings_of(report["options"])
    if "spark.pyspark.python" not in recipe:
        raise _refusal(f"{os.fspath(archive)} holds no Python", "pack an environment that has one")
    if "--archives" in recipe:
        key = (
            "spark.yarn.dist.archives" if report["target"].startswith("yarn") else "spark.archives"
        )
        builder.config(key, _with_archive(settings.get(key) or "", recipe["--archives"]))
    # Only spark-submit reads spark.pyspark.python. A SparkContext reads the variable.
    os.environ["PYSPARK_PYTHON"] = recipe["spark.pyspark.python"]
    return builder


def _refusal(cause: str, hint: str) -> EnvpackError:
    return failure("cannot configure the session", cause, hint)


def _require_no_session() -> None:
    context = getattr(sys.modules.get("pyspark"), "SparkContext", None)
    if getattr(context, "_active_spark_context", None) is not None:
        raise _refusal("one is running, and it would keep its Python", "call spark.stop() first")


def _master_of(settings: Mapping[str, str]) -> str:
    if "spark.remote" in settings or "SPARK_REMOTE" in os.environ:
        raise _refusal(
            "Spark Connect takes archives once the session has started",
            "run the code that `envpack flags ARCHIVE --for connect` prints",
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


def _with_archive(archives: str, added: str) -> str:
    """Replaces an archive of the same alias, so that a notebook's cell can be run again."""
    alias = "#" + added.rpartition("#")[2]
    kept = [other for other in archives.split(",") if other and not other.endswith(alias)]
    return ",".join([*kept, added])
