package quern_test

import (
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/disk"
)

// The inputs in this file are of kinds that have broken other engines.

func (s *site) wantAtEverySplitSize(job quern.Job, o quern.Options, input, want string) {
	s.Helper()
	o.Inputs = s.text(input).Inputs
	for o.SplitSize = 1; o.SplitSize <= int64(len(input))+1; o.SplitSize++ {
		s.want(job, o, want)
	}
}

func TestRecordsAreTheSameAtEverySplitSize(t *testing.T) {
	for name, c := range map[string]struct{ input, delimiter, want string }{
		"CRLF":             {"aa\r\nbb\r\ncc\r\n", "", "aa\nbb\ncc\n"},
		"CR":               {"a\r\rb\n\rc", "", "a\n\nb\n\nc\n"},
		"delimiter":        {"1aaab2aab3", "aab", "1a\n2\n3\n"},
		"BOM":              {"\xEF\xBB\xBFk\nk\n", "", "k\nk\n"},
		"BOM in gzip":      {compress("gzip", "\xEF\xBB\xBFk\nk\n"), "", "k\nk\n"},
		"UTF-16":           {"\xFF\xFEk\x00\n\x00\xE9\x00", "", "k\né\n"},
		"invalid UTF-8":    {"\xC3\n\xFF\x00\n", "", "\xC3\n\xFF\x00\n"},
		"joined archives":  {compress("gzip", "a\n") + compress("gzip", "") + compress("gzip", "b\n"), "", "a\nb\n"},
		"no last line end": {"a\nb", "", "a\nb\n"},
	} {
		t.Run(name, func(t *testing.T) {
			newSite(t).wantAtEverySplitSize(copyLines, quern.Options{Delimiter: c.delimiter, Format: "text"}, c.input, c.want)
		})
	}
}

func TestQuotedLineEnds(t *testing.T) {
	type row struct{ ID, Note string }
	job := quern.Map(quern.CSV[row](), func(r row, out *textEmitter) error {
		out.Emit(r.ID, strconv.Quote(r.Note))
		return nil
	})
	newSite(t).wantAtEverySplitSize(job, quern.Options{}, "id,note\n1,\"p\n2,q\n\"\n3,r\n", "1\t\"p\\n2,q\\n\"\n3\t\"r\"\n")
}

func TestEmptyInput(t *testing.T) {
	s := newSite(t)
	empty, other := s.file("empty", ""), s.file("other", "a\n")
	for _, job := range []quern.Job{copyLines, copyLines.Sorted(), wordCount, quern.Reduce(wordCount.Sorted(), passCounts).Sorted()} {
		for _, input := range []string{empty, t.TempDir()} {
			s.want(job, quern.Options{Inputs: []string{input}, Reducers: 2}, "")
			s.want(job, quern.Options{Inputs: []string{input}, Output: s.out, Overwrite: true}, "")
			s.same(s.read(filepath.Join(s.out, "_SUCCESS")), "")
		}
	}
	s.want(wordCount, quern.Options{Inputs: []string{empty, other, empty}}, "a\t1\n")
}

func passCounts(key []byte, counts iter.Seq[int], out *countEmitter) error {
	for count := range counts {
		out.Emit(key, count)
	}
	return nil
}

func TestLineLongerThanMemory(t *testing.T) {
	s, long := newSite(t), strings.Repeat("m", 5e6)
	o := s.text("z\n" + long + "\na\n" + long + "\n")
	o.Slots, o.Memory, o.Reducers = 1, mebibyte, 2
	s.want(copyLines.Sorted(), o, "a\n"+long+"\n"+long+"\nz\n")
	s.want(wordCount, o, "a\t1\n"+long+"\t2\nz\t1\n")
}

func TestCutOffArchive(t *testing.T) {
	s, whole := newSite(t), compress("gzip", "a\nb\n")
	o := quern.Options{Inputs: []string{s.file("cut.gz", whole[:len(whole)-4])}}
	s.fails(copyLines, o, "cut.gz")
	o.Output, o.SkipBadRecords = s.out, 10
	s.fails(wordCount, o, "cut.gz")
}

func TestOddFileNames(t *testing.T) {
	names := []string{"a,b.txt", "x=y", "[1] é.txt", "10:30.log"}
	if runtime.GOOS == "windows" {
		names = names[:3]
	}
	s := newSite(t)
	for _, name := range names {
		t.Chdir(filepath.Dir(s.file(name, "a\n")))
		s.want(wordCount, quern.Options{Inputs: []string{name}}, "a\t1\n")
	}
}

func TestKeysSortByTheirBytes(t *testing.T) {
	s := newSite(t)
	s.want(copyLines.Sorted(), s.text("\U0001F600\né\na\n\uFF5E\nB\n"), "B\na\né\n\uFF5E\n\U0001F600\n")
}

func TestHotKeyStreams(t *testing.T) {
	const values = 2_000_000 // 16 MB as a slice of int
	var allocated uint64
	job := quern.Reduce(quern.Map(quern.Lines(), func(_ []byte, out *quern.Emitter[string, int]) error {
		for i := range values / 100 {
			out.Emit("hot", i)
		}
		return nil
	}), func(key string, numbers iter.Seq[int], out *quern.Emitter[string, int]) error {
		var now runtime.MemStats
		count := 0
		for range numbers {
			count++
		}
		runtime.ReadMemStats(&now)
		allocated = now.TotalAlloc
		out.Emit(key, count)
		return nil
	})
	s := newSite(t)
	o := s.text(numbered(100, "%d"))
	o.Slots, o.Memory = 1, 16*mebibyte
	var before runtime.MemStats
	runtime.ReadMemStats(&before)
	s.want(job, o, "hot\t"+strconv.Itoa(values)+"\n")
	if allocated -= before.TotalAlloc; allocated > 12*mebibyte {
		t.Errorf("%d bytes were allocated beside the slot's memory", allocated)
	}
}

func TestOnlyScratchIsUsed(t *testing.T) {
	s := newSite(t)
	o := s.text(numbered(50_000, "%030d"))
	o.Slots, o.Memory, o.Output = 1, mebibyte, s.out
	temp := filepath.Join(s.root, "no such directory")
	t.Setenv("TMPDIR", temp)
	full := false
	s.ctx = disk.With(s.ctx, disk.Disk{Fault: func(op, path string) error {
		inScratch := strings.HasPrefix(path, s.scratch)
		if op == "write" && !inScratch && !strings.HasPrefix(path, filepath.Dir(s.out)) {
			t.Errorf("wrote to %s", path)
		}
		if op == "write" && inScratch && full {
			return syscall.ENOSPC
		}
		return nil
	}})
	if got := s.run(copyLines.Sorted(), o); got.Counters["quern.map.spills"] == 0 || !missing(temp) {
		t.Errorf("nothing was spilled, or %s was made", temp)
	}
	s.must(os.RemoveAll(s.out))
	full = true
	s.fails(copyLines.Sorted(), o, s.scratch, syscall.ENOSPC.Error())
}

func TestOtherSources(t *testing.T) {
	s := newSite(t)
	s.wantAtEverySplitSize(quern.Map(quern.Records(3), wholeLine), quern.Options{}, "abcdefghi", "abc\ndef\nghi\n")
	s.fails(quern.Map(quern.Records(3), wholeLine), s.text("abcd"), "input.txt")
	s.wantAtEverySplitSize(quern.Map(quern.LinesContaining([]byte("b")), wholeLine), quern.Options{}, "ab\nc\r\nbb", "ab\nbb\n")
	sizes := quern.Map(quern.Files(), func(d quern.Document, out *quern.Emitter[string, int]) error {
		out.Emit(filepath.Base(d.Name), len(d.Text))
		return nil
	})
	s.want(sizes, quern.Options{Inputs: slices.Concat(s.text("a\nb\n").Inputs, []string{s.file("z", "")}), SplitSize: 1}, "input.txt\t4\nz\t0\n")
}
