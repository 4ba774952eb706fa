"""Starts envpack's hook in a venv on top of this environment, which reads none of our .pth files.

Installed as sitecustomize. Any other module of that name on sys.path still runs.
"""

import sys

import _envpack_hook  # type: ignore  # hook.py, under the name that it has in an archive


def run_next():
    # type: () -> None
    here = __file__.rpartition("/")[0]
    # An earlier one has had its turn, and may be what imported us.
    path = sys.path[sys.path.index(here) + 1 :] if here in sys.path else []
    for finder in sys.meta_path:
        spec = finder.find_spec(__name__, path, None) if hasattr(finder, "find_spec") else None
        if spec and spec.loader:
            from importlib.util import module_from_spec

            sys.modules[__name__] = module = module_from_spec(spec)
            spec.loader.exec_module(module)
            return


_envpack_hook.start()
run_next()
