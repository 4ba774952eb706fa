"""Prints `app.VALUE` as the driver sees it, and as an executor does."""

import app
from pyspark import SparkContext

with SparkContext() as context:
    print("values:", app.VALUE, *context.parallelize([0], 1).map(lambda _: app.VALUE).collect())
