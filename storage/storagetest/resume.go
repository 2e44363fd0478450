package storagetest

import (
	"fmt"
	"slices"
	"sync"

	"github.com/quern/quern/storage"
)

func (p *Place) wantJournal(claim storage.Claim, epoch int, want ...string) {
	p.Helper()
	if got := claim.Journal(); claim.Epoch() != epoch || !slices.EqualFunc(got, want, func(a []byte, b string) bool { return string(a) == b }) {
		p.Fatalf("epoch %d has the journal %.40q, want epoch %d and %.40q", claim.Epoch(), got, epoch, want)
	}
}

var resumeTests = map[string]func(*Place){
	"JournalSurvivesEpochs": func(p *Place) {
		claim, big := p.Claim(resume), Noise(20<<20)
		p.wantJournal(claim, 1)
		p.Must(claim.Append(p.Context(), []byte("a"), nil, []byte(big)))
		p.Must(claim.Append(p.Context(), []byte("b")))
		parts := p.Parts("a", newFiles)
		claim.Release()
		p.Claim(resume).Release()
		claim = p.Claim(resume)
		p.wantJournal(claim, 3, "a", "", big, "b")
		p.Must(claim.Append(p.Context(), []byte("c")))
		claim = p.Claim(resume)
		p.wantJournal(claim, 4, "a", "", big, "b", "c")
		p.Must(claim.Publish(p.Context(), parts))
		p.WantOnly(Complete(newFiles))
	},

	"ConcurrentAppends": func(p *Place) {
		claim := p.Claim(fresh)
		var appends sync.WaitGroup
		for i := range 12 {
			appends.Go(func() {
				if err := claim.Append(p.Context(), fmt.Append(nil, i)); err != nil {
					p.Error(err)
				}
			})
		}
		appends.Wait()
		if got := p.Claim(resume).Journal(); len(got) != 12 {
			p.Errorf("the journal is %q", got)
		}
	},

	"LiveJobIsSpared": func(p *Place) {
		claim := p.Claim(fresh)
		parts := p.Parts("a", newFiles)
		_, err := p.TryClaim(p.Context(), overwrite)
		p.Want(err, nil, "another job is writing", p.Out)
		p.Must(claim.Publish(p.Context(), parts))
		p.WantOnly(Complete(newFiles))
	},

	"DeadJobIsCleared": func(p *Place) {
		dead := p.Claim(fresh)
		p.Must(dead.Append(p.Context(), []byte("stale")))
		p.Parts("a", oldFiles)
		dead.Release()
		claim := p.Claim(fresh)
		p.wantJournal(claim, 1)
		p.Must(claim.Publish(p.Context(), p.Parts("a", newFiles)))
		p.WantOnly(Complete(newFiles))
	},

	"SupersededCanDoNoHarm": func(p *Place) {
		for _, successorDone := range []bool{false, true} {
			p.Out = storage.Join(p.Root, fmt.Sprint(successorDone))
			old := p.Claim(fresh)
			p.Must(old.Append(p.Context(), []byte("kept")))
			stale, parts := p.Parts("stale", oldFiles), p.Parts("good", newFiles)
			claim := p.Claim(resume)
			if successorDone {
				p.Must(claim.Publish(p.Context(), parts))
			}
			p.Want(old.Append(p.Context(), []byte("late")), storage.ErrSuperseded)
			p.Want(old.Drop(p.Context(), parts[0]), storage.ErrSuperseded)
			p.Want(old.Publish(p.Context(), stale), storage.ErrSuperseded)
			p.Want(old.Discard(p.Context()), storage.ErrSuperseded)
			if !successorDone {
				claim = p.Claim(resume)
				p.wantJournal(claim, 3, "kept")
				p.Must(claim.Publish(p.Context(), parts))
			}
			p.WantVisible(Complete(newFiles))
		}
		if traces := p.fixture.Traces(p.T, p.Root); len(traces) != 2*len(Complete(newFiles)) {
			p.Errorf("left: %q", traces)
		}
	},

	"OneOfManyClaimsWins": func(p *Place) {
		won := make(chan storage.Claim, 4)
		var claims sync.WaitGroup
		for range cap(won) {
			claims.Go(func() {
				if claim, err := p.TryClaim(p.Context(), fresh); err == nil {
					won <- claim
				}
			})
		}
		claims.Wait()
		if len(won) != 1 {
			p.Fatalf("%d claims won", len(won))
		}
		p.Must((<-won).Publish(p.Context(), p.Parts("a", newFiles)))
		p.WantOnly(Complete(newFiles))
	},
}
