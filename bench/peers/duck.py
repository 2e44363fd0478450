"""Writes the rows of the query in argv[1] to $OUT, as tab-separated text."""
import os
import sys

import duckdb

out = os.environ["OUT"]
db = duckdb.connect(config={"threads": os.environ["CORES"], "temp_directory": out + ".spill"})
db.execute("set enable_progress_bar = false")
query = sys.argv[1].replace("$IN", os.environ["IN"])
db.execute(f"copy ({query}) to '{out}' (header false, delimiter '\t', quote '')")
