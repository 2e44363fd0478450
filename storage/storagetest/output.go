package storagetest

import (
	"context"
	"io/fs"
	"strings"

	"github.com/quern/quern/storage"
)

var (
	fresh     = storage.ClaimOptions{}
	overwrite = storage.ClaimOptions{Overwrite: true}
	resume    = storage.ClaimOptions{Resume: true}

	oldFiles = Files{"mr-out-0": "old 0", "mr-out-1": "same", "mr-out-2": "old 2"}
	newFiles = Files{"mr-out-0": "new 0", "mr-out-1": "same", "day=1/mr-out-3": ""}
)

var outputTests = map[string]func(*Place){
	"OnlyWinnersAppear": func(p *Place) {
		files := Files{"mr-out-0": Noise(17 << 20), "mr-out-1": "", "a=1/b=x y%2F/mr-out-2": "deep"}
		claim := p.Claim(fresh)
		p.Parts("forgotten", Files{"mr-out-0": "forgotten", "mr-out-9": "forgotten"})
		winners, loser := p.Parts("winner", files), p.Parts("loser", Files{"mr-out-1": "loser"})[0]
		p.Must(claim.Drop(p.Context(), loser))
		p.Must(claim.Drop(p.Context(), loser))
		p.WantVisible(nil)
		p.Must(claim.Publish(p.Context(), winners))
		p.WantOnly(Complete(files))
	},

	"NoParts": func(p *Place) {
		p.Publish(fresh, nil)
		p.WantOnly(Complete(nil))
	},

	"DiscardLeavesNothing": func(p *Place) {
		p.Out = storage.Join(p.Root, "missing/parents/out")
		ctx, cancel := context.WithCancel(p.Context())
		claim, err := p.TryClaim(ctx, fresh)
		p.Must(err)
		p.Parts("a", newFiles)
		_, err = p.tryWork(ctx, "spool", "data")
		p.Must(err)
		w, err := p.Output().CreatePart(ctx, "mr-out-5", "aborted")
		p.Must(err)
		_, err = w.Write([]byte(Noise(9 << 20)))
		p.Must(err)
		cancel()
		w.Abort()
		p.Must(claim.Discard(ctx))
		p.WantOnly(nil)
	},

	"ZombiesCannotWrite": func(p *Place) {
		for _, want := range []Files{nil, Complete(nil)} {
			claim := p.Claim(fresh)
			part, err := p.Output().CreatePart(p.Context(), "mr-out-0", "early")
			p.Must(err)
			work, err := p.Output().CreateWork(p.Context(), "early")
			p.Must(err)
			if want == nil {
				p.Must(claim.Discard(p.Context()))
			} else {
				p.Must(claim.Publish(p.Context(), nil))
			}
			_, err = fill(part, "late")
			p.Want(err, nil)
			_, err = fill(work, "late")
			p.Want(err, nil)
			_, err = p.Output().CreatePart(p.Context(), "mr-out-0", "late")
			p.Want(err, nil, p.Out)
			_, err = p.Output().CreateWork(p.Context(), "late")
			p.Want(err, nil, p.Out)
			p.WantOnly(want)
		}
	},

	"WorkFiles": func(p *Place) {
		claim := p.Claim(fresh)
		for _, data := range []string{"first", "", Noise(9 << 20)} {
			f, err := p.tryWork(p.Context(), "spool.txt", data)
			p.Must(err)
			if got, err := p.tryRead(f); err != nil || got != data || !strings.HasSuffix(f.Path, "spool.txt") {
				p.Fatalf("%+v holds %d bytes (%v), want %d", f, len(got), err, len(data))
			}
			claim.Release()
			claim = p.Claim(resume)
		}
		p.Must(claim.Publish(p.Context(), nil))
		p.WantOnly(Complete(nil))
	},

	"BadNames": func(p *Place) {
		claim := p.Claim(fresh)
		for _, name := range []string{"", "..", "../x", "/x", "a//b", storage.Success} {
			_, err := p.Output().CreatePart(p.Context(), name, "a")
			p.Want(err, nil, "cannot name")
		}
		_, err := p.Output().CreateWork(p.Context(), "../x")
		p.Want(err, nil, "cannot name")
		twins := append(p.Parts("a", newFiles), p.Parts("b", newFiles)...)
		p.Want(claim.Publish(p.Context(), twins), nil, "two output files")
		p.Must(claim.Discard(p.Context()))
		p.WantOnly(nil)
	},

	"Overwrite": func(p *Place) {
		p.Publish(overwrite, oldFiles)
		for _, opts := range []storage.ClaimOptions{fresh, resume} {
			_, err := p.TryClaim(p.Context(), opts)
			p.Want(err, fs.ErrExist, p.Out, "--overwrite")
		}
		claim := p.Claim(overwrite)
		p.Parts("a", newFiles)
		p.WantVisible(Complete(oldFiles))
		p.Must(claim.Discard(p.Context()))
		p.WantOnly(Complete(oldFiles))
		p.Publish(overwrite, newFiles)
		p.WantOnly(Complete(newFiles))
	},

	"OverwriteSparesOthersFiles": func(p *Place) {
		p.Put(Files{"unfinished/mr-out-0": "x", "mixed/_SUCCESS": "", "mixed/sub/notes.txt": "x", "file": "x"})
		p.Put(Files{"input/_SUCCESS": "", "input/mr-out-0": "x"})
		opts := storage.ClaimOptions{Overwrite: true, Inputs: []storage.File{p.stat("input/mr-out-0")}}
		for dir, why := range map[string]string{"unfinished": "no _SUCCESS", "mixed": "sub/notes.txt", "file": "not a directory", "input": "the input"} {
			p.Out = storage.Join(p.Root, dir)
			_, err := p.TryClaim(p.Context(), opts)
			p.Want(err, fs.ErrExist, p.Out, why)
		}
		if traces := p.fixture.Traces(p.T, p.Root); len(traces) != 6 {
			p.Errorf("refusals left %q", traces)
		}
	},

	"PublishSparesWhatAppeared": func(p *Place) {
		claim := p.Claim(overwrite)
		parts := p.Parts("a", newFiles)
		p.Put(Files{"out/_SUCCESS": "", "out/mr-out-0": "theirs"})
		p.Want(claim.Publish(p.Context(), parts), fs.ErrExist, p.Out)
		p.Must(claim.Discard(p.Context()))
		p.WantOnly(Complete(Files{"mr-out-0": "theirs"}))

		claim = p.Claim(overwrite)
		parts = p.Parts("a", newFiles)
		p.Put(Files{"out/notes.txt": "mine"})
		p.Want(claim.Publish(p.Context(), parts), fs.ErrExist, "notes.txt")
		p.Must(claim.Discard(p.Context()))
		p.WantOnly(Complete(Files{"mr-out-0": "theirs", "notes.txt": "mine"}))
	},

	"NeighborsAreIndependent": func(p *Place) {
		neighbor := *p
		neighbor.Out += "2"
		claim := neighbor.Claim(fresh)
		parts := neighbor.Parts("a", oldFiles)
		p.Publish(fresh, newFiles)
		p.Must(claim.Publish(p.Context(), parts))
		neighbor.WantVisible(Complete(oldFiles))
		p.WantVisible(Complete(newFiles))
	},
}
