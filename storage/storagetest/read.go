package storagetest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/quern/quern/storage"
)

// Noise returns n bytes that are the same on every call.
func Noise(n int) string {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

var readTests = map[string]func(*Place){
	"Stat": func(p *Place) {
		p.Put(Files{"dir/file": "12345", "dirt": ""})
		if f := p.stat("dir/file"); f.Size != 5 || f.Dir || f.Stream || f.Version == "" {
			p.Errorf("a file is %+v", f)
		}
		if f := p.stat("dir"); !f.Dir {
			p.Errorf("a directory is %+v", f)
		}
		missing := storage.Join(p.Root, "di")
		_, err := p.fixture.Store.Stat(p.Context(), missing)
		p.Want(err, fs.ErrNotExist, missing)
	},

	"WalkSortsAndPrunes": func(p *Place) {
		want := []string{"a b+c%20?#.txt", "a,b.txt", "a-b", "a/b", "a/c/d", "z", "é"}
		for _, name := range append([]string{"_logs/x/y", "a/_skip"}, want...) {
			p.Put(Files{name: name})
		}
		files, err := p.fixture.Store.Walk(p.Context(), p.Root+"/", func(rel string, isDir bool) bool {
			if strings.HasPrefix(rel, "_logs/") || isDir != slices.Contains([]string{"a", "a/c", "_logs"}, rel) {
				p.Errorf("keep(%q, %v)", rel, isDir)
			}
			return !strings.Contains(rel, "_")
		})
		p.Must(err)
		if len(files) != len(want) {
			p.Fatalf("got %v, want %v", files, want)
		}
		for i, f := range files {
			data, err := p.tryRead(f)
			if err != nil || f != p.stat(want[i]) || data != want[i] {
				p.Errorf("file %d is %+v and holds %q (%v), want %+v", i, f, data, err, p.stat(want[i]))
			}
		}
	},

	"WalkOfNothing": func(p *Place) {
		_, err := p.fixture.Store.Walk(p.Context(), p.Out, func(string, bool) bool { return true })
		p.Want(err, fs.ErrNotExist, p.Out)
	},

	"ReadAnyRange": func(p *Place) {
		for _, data := range []string{"", "x", Noise(3<<20 + 17)} {
			name, size := fmt.Sprint("file", len(data)), len(data)
			p.Put(Files{name: data})
			r, err := p.fixture.Store.Open(p.Context(), p.stat(name))
			p.Must(err)
			for _, offset := range []int{0, size / 3, max(0, size-1), size, size + 1} {
				rest := data[min(offset, size):]
				got, err := io.ReadAll(r.Section(int64(offset), 10))
				if err != nil || string(got) != rest {
					p.Errorf("Section(%d) of %d bytes gave %d bytes, %v", offset, size, len(got), err)
				}
				buf := make([]byte, 1000)
				n, err := r.ReadAt(buf, int64(offset))
				if string(buf[:n]) != rest[:min(len(buf), len(rest))] || (n < len(buf)) != errors.Is(err, io.EOF) {
					p.Errorf("ReadAt(%d) of %d bytes gave %d bytes, %v", offset, size, n, err)
				}
			}
			p.Must(r.Close())
		}
	},

	"ReadsInterleave": func(p *Place) {
		data := Noise(2 << 20)
		p.Put(Files{"file": data})
		r, err := p.fixture.Store.Open(p.Context(), p.stat("file"))
		p.Must(err)
		first, second, buf := r.Section(0, 1<<20), r.Section(1<<20, 1<<20), make([]byte, 100_000)
		for offset := 0; offset < 500_000; offset += len(buf) {
			for i, section := range []io.Reader{first, second, io.NewSectionReader(r, int64(2<<18+offset), 1<<20)} {
				_, err := io.ReadFull(section, buf)
				if start := []int{0, 1 << 20, 2 << 18}[i] + offset; err != nil || string(buf) != data[start:start+len(buf)] {
					p.Fatalf("reader %d is wrong at %d: %v", i, start, err)
				}
			}
		}
		p.Must(r.Close())
	},

	"ChangeIsCaught": func(p *Place) {
		for i, change := range [][2]string{{"before", "after!"}, {"before", "less"}, {"before", "much more"}, {"", "some"}} {
			name := fmt.Sprint("file", i)
			p.Put(Files{name: change[0]})
			pinned := p.stat(name)
			r, err := p.fixture.Store.Open(p.Context(), pinned)
			p.Must(err)
			time.Sleep(20 * time.Millisecond) // past the tick of a file system's clock
			p.Put(Files{name: change[1]})
			_, err = io.ReadAll(r.Section(0, pinned.Size))
			p.Want(errors.Join(err, r.Close()), storage.ErrChanged, pinned.Path)
			_, err = p.tryRead(pinned)
			p.Want(err, storage.ErrChanged, pinned.Path)
		}
	},

	"RemovalIsAChange": func(p *Place) {
		p.Put(Files{"file": "data"})
		gone := p.stat("file")
		gone.Path += "-gone"
		_, err := p.tryRead(gone)
		p.Want(err, storage.ErrChanged, gone.Path)
	},
}
