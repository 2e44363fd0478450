"""A Streaming word count: the mapper, or with an argument the reducer."""
import sys
from itertools import groupby

write = sys.stdout.write
if len(sys.argv) == 1:
    for line in sys.stdin:
        for word in line.split():
            write(word + "\t1\n")
else:
    pairs = (line.split("\t") for line in sys.stdin)
    for word, group in groupby(pairs, key=lambda pair: pair[0]):
        write(f"{word}\t{sum(int(count) for _, count in group)}\n")
