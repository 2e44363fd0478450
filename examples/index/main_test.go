package main

import (
	"testing"

	"github.com/quern/quern/querntest"
)

func TestIndex(t *testing.T) {
	got := querntest.Run(t, job, querntest.File("b.txt", "rye oats rye rye"), querntest.File("a.txt", "rye"))
	if want := "oats\tb.txt\t1\nrye\ta.txt\t1\nrye\tb.txt\t3\n"; got.Text != want {
		t.Errorf("got %q, want %q", got.Text, want)
	}
}
