package main

import (
	"testing"

	"github.com/quern/quern/querntest"
)

func TestJoin(t *testing.T) {
	got := querntest.Run(t, job,
		querntest.Text("id,name,country\n10,\"Mill, North\",NO\n9,Bakery,FR\n3,Idle,DE\n").For("users"),
		querntest.Text("id,user,amount,item\n1,10,250,rye\n2,9,80,oats\n3,10,-50,refund\n4,7,1,stray\n5,10,5,bag\n").For("orders"))
	if want := "9\tBakery\t1\t80\n10\tMill, North\t3\t205\n"; got.Text != want {
		t.Errorf("got %q, want %q", got.Text, want)
	}
}
