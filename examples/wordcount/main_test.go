package main

import (
	"testing"

	"github.com/quern/quern/querntest"
)

func TestWordCount(t *testing.T) {
	got := querntest.Run(t, job, querntest.Text("rye oats\nrye  Rye rye\n"))
	if want := "Rye\t1\noats\t1\nrye\t3\n"; got.Text != want {
		t.Errorf("got %q, want %q", got.Text, want)
	}
}
