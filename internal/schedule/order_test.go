package schedule

import (
	"slices"
	"testing"
)

func TestOutsizedSplitsStartFirst(t *testing.T) {
	s := New(Config{})
	s.Join(0, Join{Worker: "a", Slots: 6})
	s.StartRound(0, Round{Maps: []Split{{Bytes: 9}, {Bytes: 10}, {Bytes: 60}, {Bytes: 1}, {Bytes: 11}, {Bytes: 90}}})
	var order []int
	for slot := range 6 {
		s.Ask(0, Ask{Worker: "a", Slot: slot})
	}
	for _, command := range s.Commands() {
		if assign, ok := command.(Assign); ok {
			order = append(order, assign.Task.Index)
		}
	}
	if want := []int{5, 2, 0, 1, 3, 4}; !slices.Equal(order, want) {
		t.Errorf("maps start in the order %v, want %v", order, want)
	}
}
