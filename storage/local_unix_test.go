//go:build unix

package storage_test

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern/internal/disk"
	"github.com/quern/quern/storage"
	"github.com/quern/quern/storage/storagetest"
)

var result = storagetest.Files{"sub/mr-out-0": "x"}

func TestWalkFollowsLinks(t *testing.T) {
	p := local.NewPlace(t)
	p.Put(storagetest.Files{"in/10:30.log": "", "elsewhere/file": ""})
	for link, target := range map[string]string{"dir": "../elsewhere", "file": "../elsewhere/file", "loop": ".", "_dangling": "nowhere"} {
		p.Must(os.Symlink(target, p.Root+"/in/"+link))
	}
	files, err := local.Store.Walk(t.Context(), p.Root+"/in", func(rel string, _ bool) bool { return rel[0] != '_' })
	p.Must(err)
	var got []string
	for _, f := range files {
		got = append(got, strings.TrimPrefix(f.Path, p.Root+"/in/"))
	}
	if want := []string{"10:30.log", "dir/file", "file"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	_, err = local.Store.Walk(t.Context(), p.Root+"/in", func(string, bool) bool { return true })
	p.Want(err, fs.ErrNotExist, "_dangling")
}

func TestPipeIsAStream(t *testing.T) {
	p := local.NewPlace(t)
	out, in, err := os.Pipe()
	p.Must(err)
	defer out.Close()
	defer in.Close()
	f, err := local.Store.Stat(t.Context(), fmt.Sprint("/dev/fd/", out.Fd()))
	p.Must(err)
	r, err := local.Store.Open(t.Context(), f)
	p.Must(err)
	defer r.Close()
	_, err = in.WriteString("piped")
	p.Must(err)
	p.Must(in.Close())
	if got, err := io.ReadAll(r.Section(0, 0)); !f.Stream || string(got) != "piped" {
		t.Errorf("%+v gave %q, %v", f, got, err)
	}
}

func TestOutputSpellings(t *testing.T) {
	long := strings.Repeat("é", 127)
	for spelling, dir := range map[string]string{"out/": "out", "./a/../out/.": "out", "link": "target/out", long: long} {
		p := local.NewPlace(t)
		t.Chdir(p.Root)
		p.Must(os.Symlink("target/out", "link"))
		p.Out = spelling
		p.Publish(storage.ClaimOptions{}, nil)
		p.Publish(storage.ClaimOptions{Overwrite: true}, result)
		if got := local.Traces(t, p.Root); !slices.Equal(slices.DeleteFunc(got, func(s string) bool { return s == "link" }), []string{dir + "/_SUCCESS", dir + "/sub/mr-out-0"}) {
			t.Errorf("%s left %q", spelling, got)
		}
	}
}

func TestOverwriteSeesInputsThroughLinks(t *testing.T) {
	p := local.NewPlace(t)
	p.Publish(storage.ClaimOptions{}, result)
	p.Must(os.Symlink("out/sub/mr-out-0", p.Root+"/link"))
	input, err := local.Store.Stat(t.Context(), p.Root+"/link")
	p.Must(err)
	_, err = p.TryClaim(t.Context(), storage.ClaimOptions{Overwrite: true, Inputs: []storage.File{input}})
	p.Want(err, fs.ErrExist, "holds the input")
}

func TestOnlyTheWorkAreaIsPrivate(t *testing.T) {
	p := local.NewPlace(t)
	mode := func(path string) fs.FileMode {
		info, err := os.Stat(path)
		p.Must(err)
		return info.Mode().Perm()
	}
	p.Put(storagetest.Files{"usual/file": ""})
	claim := p.Claim(storage.ClaimOptions{})
	if got := mode(storage.WorkArea(p.Out)); got != 0o700 {
		t.Errorf("the work area has mode %v", got)
	}
	p.Must(claim.Publish(t.Context(), p.Parts("a", result)))
	for path, like := range map[string]string{"out": "usual", "out/sub": "usual", "out/sub/mr-out-0": "usual/file", "out/_SUCCESS": "usual/file"} {
		if got, want := mode(p.Root+"/"+path), mode(p.Root+"/"+like); got != want {
			t.Errorf("%s has mode %v, want %v", path, got, want)
		}
	}
}

func TestResumeHealsATornTailAndRefusesDamage(t *testing.T) {
	p := local.NewPlace(t)
	edit := func(change func([]byte) []byte) {
		paths, _ := filepath.Glob(storage.WorkArea(p.Out) + "/job/*/journal-0")
		data, err := os.ReadFile(paths[0])
		p.Must(err)
		p.Must(os.WriteFile(paths[0], change(data), 0o666))
	}
	resume := storage.ClaimOptions{Resume: true}
	for _, torn := range []bool{false, true, false} {
		p.Must(p.Claim(resume).Append(t.Context(), fmt.Append(nil, torn)))
		if torn {
			edit(func(data []byte) []byte { return data[:len(data)-1] })
		}
	}
	claim := p.Claim(resume)
	if got := fmt.Sprintf("%s", claim.Journal()); got != "[false false]" {
		t.Errorf("the journal is %s", got)
	}
	p.Must(claim.Append(t.Context(), nil))
	edit(func(data []byte) []byte { return append([]byte("?"), data[1:]...) })
	_, err := p.TryClaim(t.Context(), resume)
	p.Want(err, nil, "damaged", "without --resume")
}

func TestSyncs(t *testing.T) {
	for _, durable := range []bool{true, false} {
		p := local.NewPlace(t)
		var synced []string
		ctx := disk.With(t.Context(), disk.Disk{Fault: func(op, path string) error {
			if op == "sync" {
				synced = append(synced, filepath.Base(path))
			}
			return nil
		}})
		if !durable {
			ctx = storage.WithoutSync(ctx)
		}
		claim, err := p.TryClaim(ctx, storage.ClaimOptions{})
		p.Must(err)
		w, err := p.Output().CreatePart(ctx, "mr-out-0", "a")
		p.Must(err)
		part, err := w.Finish()
		p.Must(err)
		p.Must(claim.Append(ctx, nil))
		p.Must(claim.Publish(ctx, []storage.Part{part}))
		want := []string{part.Handle, "parts", "journal-0", "staged", filepath.Base(p.Root)}
		if durable && !slices.Equal(synced[1:], want) || !durable && synced != nil {
			t.Errorf("durable=%v synced %q", durable, synced)
		}
	}
}

func BenchmarkSmallJob(b *testing.B) {
	root, ctx := b.TempDir(), b.Context()
	for i := 0; b.Loop(); i++ {
		out, _ := local.Store.Output(ctx, fmt.Sprint(root, "/", i))
		claim, err := out.Claim(ctx, storage.ClaimOptions{})
		if err != nil {
			b.Fatal(err)
		}
		if err := claim.Publish(ctx, nil); err != nil {
			b.Fatal(err)
		}
	}
}
