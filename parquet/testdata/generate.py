"""Writes the Parquet files that the tests read. Needs duckdb and pyarrow."""

import pathlib

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

here = pathlib.Path(__file__).parent
db = duckdb.connect()
db.execute("SET TimeZone = 'UTC'")
# Three rows, of which the second is all null, repeated to bring on dictionaries.
rows = db.sql("""
    SELECT columns(* EXCLUDE (n)) FROM range(40) AS repeats(n), (VALUES
      (1, 'é', true, -5::TINYINT, 18446744073709551615::UBIGINT, 4000000000::UINTEGER, 0.1::FLOAT, 1e15::DOUBLE,
       -0.05::DECIMAL(4, 2), 12.345::DECIMAL(18, 3), -123456789012345678901234.5::DECIMAL(30, 1),
       DATE '1969-12-31', TIMESTAMP '2024-01-02 03:04:05.678', TIMESTAMPTZ '2024-01-02 03:04:05+02', TIME '01:02:03.5',
       UUID '00112233-4455-6677-8899-aabbccddeeff', {'x': 1}, [1]),
      (2, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
      (3, '', false, 0, 0, 0, 2, -2.5, 0, 1, -1, DATE '2024-02-29', TIMESTAMP '1960-01-01', TIMESTAMPTZ '1970-01-01', TIME '00:00',
       UUID 'ffffffff-0000-0000-0000-000000000000', {'x': NULL}, [])
    ) AS t(id, text, flag, tiny, huge, word, single, double, cents, mills, wide, day, stamp, instant, clock, uuid, point, list)
    ORDER BY n, id
""")
rows.write_parquet(str(here / "duckdb.parquet"))

table = pq.read_table(here / "duckdb.parquet").append_column("nothing", pa.nulls(120))
small = dict(store_schema=False, write_statistics=False)
pq.write_table(table, here / "pyarrow.parquet", row_group_size=50, **small)
pq.write_table(table, here / "pyarrow-plain.parquet", use_dictionary=False, data_page_version="2.0", compression="zstd",
               data_page_size=1, write_batch_size=50, **small)
pq.write_table(table.select(["stamp"]), here / "int96.parquet", use_deprecated_int96_timestamps=True, **small)

db.sql("""
    SELECT columns(* EXCLUDE (n, id)) FROM range(40) AS repeats(n), (VALUES
      (1, [[1, NULL], [], NULL], MAP {1: ['a"b'], 2: NULL}, [{'on': DATE '2024-02-29', 'f': 'inf'::DOUBLE}, NULL, {'on': NULL, 'f': 0.5}]),
      (2, NULL, NULL, NULL),
      (3, [], MAP {}, [])
    ) AS t(id, grid, lookup, events)
    ORDER BY n, id
""").write_parquet(str(here / "nested.parquet"))
