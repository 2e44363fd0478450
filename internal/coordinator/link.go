package coordinator

import (
	"github.com/quern/quern/internal/protocol"
	"github.com/quern/quern/internal/schedule"
)

// A link is the coordinator's side of the calls that one worker has open.
type link struct {
	address string
	asks    map[int]chan protocol.Assignment // by slot
	cancels []schedule.AttemptID
	wake    chan struct{} // ends the wait of a heartbeat
	lastSeq uint64
	left    chan struct{}
}

func newLink() *link {
	return &link{asks: map[int]chan protocol.Assignment{}, wake: make(chan struct{}, 1), left: make(chan struct{}, 1)}
}

// answer replies to a slot's open Ask. With none, its next one is answered.
func (l *link) answer(slot int, assignment protocol.Assignment) {
	if ask, ok := l.asks[slot]; ok {
		ask <- assignment
		delete(l.asks, slot)
	}
}

func (l *link) cancel(id schedule.AttemptID) {
	l.cancels = append(l.cancels, id)
	signal(l.wake)
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
