package main

import (
	_ "github.com/quern/quern/launch/kubernetes"
	_ "github.com/quern/quern/launch/slurm"
)
