"""Spark job: a task that uses `demo`, from the archive, and `shipped`, from --py-files.

Argument: the file to write the task's answer to.
"""

import json
import sys
from pathlib import Path

from pyspark import SparkContext


def task(number):
    import ssl

    import shipped
    from demo import private

    return {
        "answer": shipped.add(private.checksum(), number),
        "authorities": ssl.create_default_context().cert_store_stats()["x509_ca"],
        "alias": str(Path("environment").resolve()),
        "executable": str(Path("/proc/self/exe").resolve()),
        "demo": str(Path(private.__file__).resolve()),
    }


with SparkContext() as context:
    Path(sys.argv[1]).write_text(json.dumps(context.parallelize([1], 1).map(task).collect()[0]))
