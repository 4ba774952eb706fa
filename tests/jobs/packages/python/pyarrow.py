"""Writes and reads Parquet, and converts times with the time zone database."""

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

times = pa.array([0, 1_720_000_000], pa.timestamp("s", "Europe/Berlin"))
pq.write_table(pa.table({"time": times}), "times.parquet", compression="zstd")
print(pc.strftime(pq.read_table("times.parquet")["time"], "%F %R %Z").to_pylist())
