"""Starts a kernel from its installed specification, and runs a cell in it over loopback."""

import os
from pathlib import Path

from jupyter_client.manager import start_new_kernel


def show_result(message):
    if message["msg_type"] == "execute_result":
        print(message["content"]["data"]["text/plain"])


os.environ["TMPDIR"] = str(Path.cwd())  # The kernel leaves directories there.
manager, client = start_new_kernel(kernel_name="python3", startup_timeout=30)
try:
    cell = "import numpy; numpy.arange(4) ** 2"
    reply = client.execute_interactive(cell, output_hook=show_result, timeout=30)
    print(reply["content"]["status"])
finally:
    client.stop_channels()
    manager.shutdown_kernel(now=True)
