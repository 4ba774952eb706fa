"""A plain Python process that starts Spark through envpack. Arguments: ARCHIVE MASTER...

For each master in turn, prints where a task found a module that the driver lacks.
"""

import sys
from pathlib import Path

from pyspark.sql import SparkSession

import envpack


def origin(_):
    import only_in_the_archive

    return str(Path(only_in_the_archive.__file__).resolve())


archive, *masters = sys.argv[1:]
for master in masters:
    spark = envpack.configure_spark(SparkSession.builder.master(master), archive).getOrCreate()
    print(*spark.sparkContext.parallelize([0], 1).map(origin).collect())
    try:
        envpack.configure_spark(SparkSession.builder.master(master), archive)
    except envpack.EnvpackError as error:
        print(error, file=sys.stderr)
    spark.stop()
