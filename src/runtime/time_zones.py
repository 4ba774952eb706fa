# Added by envpack. zoneinfo is to read the time zones that were bundled.
def _use_bundled_time_zones():
    # type: () -> None
    import os

    root = os.path.dirname(os.path.realpath(__file__)).rsplit("/", 2)[0]
    build_time_vars["TZPATH"] = root + "/share/zoneinfo"  # type: ignore  # noqa: F821


_use_bundled_time_zones()
