"""An environment full of compiled-in paths, and an HTTPS server that only it trusts."""

from __future__ import annotations

import contextlib
import http.server
import shutil
import ssl
import threading
from collections.abc import Iterator
from pathlib import Path

from support.conda_envs import Recipe, private_env
from support.process import run

_PACKAGES = ("python=3.11", "pip", "pandas", "pyproj", "rasterio", "pycurl", "libarrow")
_TOOLS = ("bison", "curl", "file", "gawk", "git", "perl")
RICH = Recipe("rich", (*_PACKAGES, *_TOOLS))


def create_rich_env(prefix: Path, keys: Path) -> Path:
    """Installs RICH, and adds a new authority to its bundle. The server's files go in `keys`."""
    private_env(RICH, prefix)
    # The installer has already activated the environment once, which made this link.
    shutil.rmtree(gdb_links(prefix), ignore_errors=True)

    # Copying changes the sources' times, so their bytecode is stale until the first use.
    run([prefix / "bin/python", "-I", "-c", "import pandas"])

    request = [prefix / "bin/openssl", "req", "-x509", "-noenc", "-days", "2", "-newkey", "ec"]
    request += ["-pkeyopt", "ec_paramgen_curve:P-256"]
    authority = ["-subj", "/CN=Test authority", "-addext", "keyUsage=keyCertSign"]
    run([*request, *authority, "-keyout", "ca.key", "-out", "ca.pem"], cwd=keys)
    server = ["-subj", "/CN=Test server", "-CA", "ca.pem", "-CAkey", "ca.key"]
    server += ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
    run([*request, *server, "-keyout", "server.key", "-out", "server.pem"], cwd=keys)
    with (prefix / "ssl/cacert.pem").open("a") as bundle:
        bundle.write((keys / "ca.pem").read_text())
    return prefix


def gdb_links(prefix: Path) -> Path:
    """The directory that libarrow's activation script creates inside its environment."""
    return prefix / "share/gdb/auto-load" / prefix.parts[1]


@contextlib.contextmanager
def https_server(keys: Path) -> Iterator[str]:
    """Answers `trusted` on a loopback port, and yields the URL."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(keys / "server.pem", keys / "server.key")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"https://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        body = b"trusted"
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass
