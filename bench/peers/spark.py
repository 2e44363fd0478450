"""Runs the workload in argv[1] in Spark SQL, so that no row passes through Python."""
import os
import sys

from pyspark.sql import SparkSession

cores = os.environ["CORES"]
spark = (
    SparkSession.builder.master(f"local[{cores}]")
    .config("spark.driver.memory", "6g")
    .config("spark.driver.extraJavaOptions", "-Xms3g -XX:+UseParallelGC")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.driver.bindAddress", "127.0.0.1")
    .config("spark.ui.enabled", "false")
    .config("spark.shuffle.compress", "false")  # nothing crosses a network
    .config("spark.shuffle.file.buffer", "1m")
    .config("spark.sql.shuffle.partitions", 4 * int(cores))
    .getOrCreate()
)
spark.read.text(os.environ["IN"]).createTempView("lines")
queries = {
    "words": r"""
        select concat(word, '\t', n) from (
            select word, count(*) as n from (select explode(split(value, ' ')) as word from lines)
            group by word sort by word)""",
    "sort": "select value from lines order by value",
    "sessions": r"""
        select concat(name, '\t', count_if(gap is null or gap > 1800)) from (
            select name, t - lag(t) over (partition by name order by t) as gap from (
                select substring_index(value, '\t', 1) as name,
                    cast(substring_index(substring_index(value, '\t', 2), '\t', -1) as long) as t
                from lines))
        group by name""",
}
spark.sql(queries[sys.argv[1]]).write.text(os.environ["OUT"])

# The JVM's CPU time and memory count as this process's only if it waits for
# the JVM, which ends when its standard input does.
jvm = spark.sparkContext._gateway.proc
jvm.stdin.close()
jvm.wait()
