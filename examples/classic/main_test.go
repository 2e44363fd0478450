package main

import (
	"testing"

	"github.com/quern/quern/querntest"
)

func TestClassic(t *testing.T) {
	got := querntest.Run(t, job, querntest.Text("rye oats\nrye\n"), querntest.Text("rye"))
	if want := "oats\t1\nrye\t3\n"; got.Text != want {
		t.Errorf("got %q, want %q", got.Text, want)
	}
}
