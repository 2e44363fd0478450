package main

import (
	"testing"

	"github.com/quern/quern/querntest"
)

func TestTopK(t *testing.T) {
	*k = 3
	got := querntest.Run(t, job, querntest.Text("spelt rye oats rye barley rye spelt"))
	if want := "rye\t3\nspelt\t2\nbarley\t1\n"; got.Text != want {
		t.Errorf("got %q, want %q", got.Text, want)
	}
}
