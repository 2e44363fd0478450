//go:build !linux

package scratch

// isWritableDisk holds for the temporary directory of macOS and Windows.
func isWritableDisk(string) bool { return true }
