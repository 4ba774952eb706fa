"""A notebook whose cell is run again and again. Arguments: MASTER SOURCE_OF_APP

Prints what a worker's `app.VALUE` is, and a name for the session. The master "connect" starts Spark
Connect. It edits the source before the third run.
"""

import os
import signal
import sys
from pathlib import Path

import app
from pyspark.sql import SparkSession, functions

import envpack

master, source = sys.argv[1], Path(sys.argv[2])


def cell():
    if master == "connect":
        spark = SparkSession.builder.getOrCreate()
        envpack.attach(spark)
        value = spark.range(1).select(functions.udf(lambda: app.VALUE)()).first()[0]
        print("value:", value, flush=True)
        return
    context = (
        envpack.configure_spark(SparkSession.builder.master(master)).getOrCreate().sparkContext
    )
    [value] = context.parallelize([0], 1).map(lambda _: app.VALUE).collect()
    print("value:", value, context.applicationId, flush=True)


try:
    cell()
    cell()
    source.write_text("VALUE = 'second'")
    cell()
finally:
    if master == "connect":
        os.kill(os.getppid(), signal.SIGTERM)  # The server would keep spark-submit running.
