"""Spark job: a grouped mean by pandas_udf. Arguments: REPORT [PROBE]...

Writes the means, where they were computed, and which of the probes failed there.
"""

import json
import sys
from pathlib import Path

import pandas as pd
from pyspark.sql import SparkSession
from pyspark.sql.functions import pandas_udf

spark = SparkSession.builder.getOrCreate()
spark.sparkContext.addPyFile(str(Path(__file__).with_name("probes.py")))
probe_names = sys.argv[2:]


@pandas_udf("double")
def mean(values: pd.Series) -> float:
    return values.mean()


@pandas_udf("string")
def origin(_values: pd.Series) -> str:
    import probes

    return json.dumps(
        {
            "executable": str(Path("/proc/self/exe").resolve()),
            "alias": str(Path("environment").resolve()),
            "pandas": str(Path(pd.__file__).resolve()),
            "probes": dict.fromkeys(probe_names, "passed") | probes.failures(probe_names),
        }
    )


frame = spark.createDataFrame([(1, 1.0), (1, 2.0), (2, 3.0), (2, 5.0), (2, 10.0)], ("id", "v"))
rows = frame.groupby("id").agg(mean("v").alias("mean"), origin("v").alias("origin")).collect()
report = {"means": {row.id: row.mean for row in rows}, "executor": json.loads(rows[0].origin)}
Path(sys.argv[1]).write_text(json.dumps(report))
spark.stop()
