//go:build unix

package main

import "testing"

func TestShellScripts(t *testing.T) { runScripts(t, "testdata/unix") }
