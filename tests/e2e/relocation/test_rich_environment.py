"""An environment full of compiled-in paths works where it lands, with no step on the worker."""

from pathlib import Path

import pytest

from support.probing import (
    EVERYTHING,
    NATIVE_TOOLS,
    assert_works,
    compiled_on_import,
    failed_probes,
)
from support.trees import files_containing
from support.worker import Worker


@pytest.fixture(scope="module")
def node(rich_env, rich_archive):
    with Worker(hidden=[rich_env]) as worker:
        worker.localize(rich_archive)
        yield worker


# Each gets its own process, so that no library can prepare the ground for another.
@pytest.mark.parametrize("probe", EVERYTHING)
def test_it_works_on_the_worker(node, https_url, probe):
    assert_works(node, [probe], url=https_url)


def test_the_probes_fail_without_the_anchor(node, https_url):
    """If one passed, it would be using the host's files, or no compiled-in path at all."""
    names = {*NATIVE_TOOLS, "https_with_ssl", "https_with_pycurl", "curses_terminal", "infocmp"}
    names -= {"perl", "perl_script"}  # Perl's compiled-in path is an RPATH, which becomes relative.
    variables = {"ENVPACK_NO_HOOK": "1", "PATH": f"{node.container}/environment/bin:/usr/bin:/bin"}

    assert set(failed_probes(node, names, url=https_url, env=variables)) == names


@pytest.mark.parametrize("script", ["gdal-config", "curl-config", "python3-config"])
def test_a_config_script_finds_its_prefix_outside_python(node, script):
    prefix = node.run(f"./environment/bin/{script}", "--prefix").stdout.strip()

    assert Path(prefix).resolve() == (node.container / "environment").resolve()


def test_only_reported_files_name_the_build_prefix(node, rich_env, rich_report):
    reported = {finding["path"] for finding in rich_report["findings"]}

    assert files_containing(node.container / "environment", rich_env) - reported == set()


def test_importing_pandas_compiles_no_source(node):
    assert compiled_on_import(node, "pandas") == []
