package main

import (
	"testing"

	"github.com/quern/quern/querntest"
)

func TestSessions(t *testing.T) {
	got := querntest.Run(t, job, querntest.Text("u1\t3601\t/c\nu2\t0\t/a\n\nu1\t0\t/a\nu1\t1800\t/b\n"))
	if want := "u1\t2\nu2\t1\n"; got.Text != want {
		t.Errorf("got %q, want %q", got.Text, want)
	}
}
