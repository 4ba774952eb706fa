"""The `envpack` Python package of this checkout, which needs no installing."""

import importlib
import sys

from support.envpack import REPOSITORY

PACKAGE_PATH = REPOSITORY / "python"

sys.path.insert(0, str(PACKAGE_PATH))
envpack = importlib.import_module("envpack")
