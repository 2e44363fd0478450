"""A Streaming word count. Its argument names the function to run."""
import sys
from itertools import groupby


def mapper():
    for line in sys.stdin:
        for word in line.split():
            print(word, 1, sep="\t")


def tuned_mapper():
    write = sys.stdout.write
    for line in sys.stdin:
        for word in line.split():
            write(word + "\t1\n")


def reducer():
    pairs = (line.split("\t") for line in sys.stdin)
    for word, group in groupby(pairs, key=lambda pair: pair[0]):
        print(word, sum(int(count) for _, count in group), sep="\t")


globals()[sys.argv[1]]()
