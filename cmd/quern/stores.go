package main

import (
	_ "github.com/quern/quern/storage/hdfs"
	_ "github.com/quern/quern/storage/s3"
)
