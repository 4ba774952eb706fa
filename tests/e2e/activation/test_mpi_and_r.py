"""R without Python, and MPI with a packed compiler. Their environments take gigabytes."""

import pytest

from support.envpack import pack
from support.offline import go_offline
from support.package_checks import installed
from support.worker import Worker, large_scratch

pytestmark = pytest.mark.wide

RANK = r"""
#include <mpi.h>
#include <stdio.h>
int main(void) {
  int rank;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  printf("%d\n", rank);
  return MPI_Finalize();
}
"""
RSCRIPT = "./r/bin/Rscript -e 'cat(R.home(), median(1:5), \"\\n\")'"


@pytest.fixture(scope="module")
def node():
    with Worker() as worker:
        for alias, environment in (("r", "languages"), ("mpi", "python")):
            with large_scratch() as scratch:
                archive = pack(
                    installed(environment), scratch / f"{alias}.tar.gz", "--compress-level=1"
                )
                worker.localize(archive, alias)
        yield worker


def shell(node, command):
    return node.run(
        "/bin/sh", "-c", command, env={"PATH": "/usr/bin:/bin"}, preexec_fn=go_offline
    ).stdout


@pytest.mark.parametrize("launcher", ["", "./mpi/bin/mpiexec -n 1"], ids=["shell", "mpiexec"])
def test_rscript_runs(node, launcher):
    assert shell(node, f"{launcher} {RSCRIPT}").split() == [
        f"{(node.container / 'r').readlink()}/lib/R",
        "3",
    ]


def test_a_program_built_with_mpicc_keeps_a_real_path_and_runs(node):
    (node.container / "rank.c").write_text(RANK)
    # libfabric needs a newer C library than the sysroot has.
    shell(node, "./mpi/bin/mpicc -Wl,--allow-shlib-undefined rank.c -o rank")
    assert b"/proc/self/fd" not in (node.container / "rank").read_bytes()
    assert shell(node, "./rank") == "0\n"
    assert sorted(shell(node, "./mpi/bin/mpiexec -n 2 ./rank").split()) == ["0", "1"]
