"""Runs $STATEMENT, in which $IN and $OUT stand for those paths."""
import os

import duckdb

env = os.environ
config = {"threads": env["CORES"], "temp_directory": env["OUT"] + ".spill"}
if "MEMORY_LIMIT" in env:
    config["memory_limit"] = env["MEMORY_LIMIT"]
statement = env["STATEMENT"]
for name in "IN", "OUT":
    statement = statement.replace("$" + name, env[name].replace("'", "''"))
with duckdb.connect(config=config) as db:
    db.execute("set enable_progress_bar = false")
    db.execute(statement)
