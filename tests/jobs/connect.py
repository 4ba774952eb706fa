"""Prints what a Spark Connect worker's `mine` module holds.

Usage: connect.py CODE NEW_ARCHIVE OLD_ARCHIVE

It then runs CODE, asks again, replaces the old archive by the new one, and does both once more.
"""

import os
import signal
import sys
from pathlib import Path

from pyspark.sql import SparkSession, functions

spark = SparkSession.builder.getOrCreate()


def ask():
    def value():
        import mine

        return mine.VALUE

    print("value:", spark.range(1).select(functions.udf(value)()).first()[0], flush=True)


try:
    ask()
    exec(sys.argv[1])
    ask()
    Path(sys.argv[2]).replace(sys.argv[3])
    exec(sys.argv[1])
    ask()
finally:
    os.kill(os.getppid(), signal.SIGTERM)  # The server's threads would keep spark-submit running.
