//go:build !linux

package streaming

import "os"

func enlarge(*os.File) {}
