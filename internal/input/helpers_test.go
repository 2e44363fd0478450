package input

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/quern/quern/storage"
)

// A tester is a *testing.T or a *rapid.T.
type tester interface {
	Helper()
	Fatalf(string, ...any)
	Context() context.Context
}

// memoryStore is a remote store, which tests can watch, slow down and break.
type memoryStore struct {
	storage.Store
	files  sync.Map // path to []byte
	blocks func(storage.File) []storage.Block
	visit  func(ctx context.Context, op, path string) error
	stream func(io.Reader) io.Reader
}

var remote = new(memoryStore)

func init() { storage.Register("mem", remote) }

// resetRemote undoes a test's changes to the store when it ends.
func resetRemote(t *testing.T) {
	t.Cleanup(func() { remote.blocks, remote.visit, remote.stream = nil, nil, nil })
}

func (s *memoryStore) load(ctx context.Context, op, path string) ([]byte, error) {
	if s.visit != nil {
		if err := s.visit(ctx, op, path); err != nil {
			return nil, err
		}
	}
	if data, ok := s.files.Load(path); ok {
		return data.([]byte), nil
	}
	return nil, &fs.PathError{Op: op, Path: path, Err: fs.ErrNotExist}
}

func (s *memoryStore) Stat(ctx context.Context, path string) (storage.File, error) {
	data, err := s.load(ctx, "stat", path)
	return storage.File{Path: path, Size: int64(len(data))}, err
}

func (s *memoryStore) Blocks(_ context.Context, f storage.File) ([]storage.Block, error) {
	if s.blocks == nil {
		return nil, nil
	}
	return s.blocks(f), nil
}

func (s *memoryStore) Open(ctx context.Context, f storage.File) (storage.Reader, error) {
	data, err := s.load(ctx, "open", f.Path)
	return remoteFile{memoryFile{bytes.NewReader(data)}}, err
}

type remoteFile struct{ memoryFile }

func (f remoteFile) Section(offset, length int64) io.Reader {
	if remote.stream != nil {
		return remote.stream(f.memoryFile.Section(offset, length))
	}
	return f.memoryFile.Section(offset, length)
}

// put stores a remote file, and returns the piece that covers it.
func put(name, content string) Piece {
	p := sized(name, int64(len(content)))
	remote.files.Store(p.File.Path, []byte(content))
	return p
}

// sized returns a remote file that can be planned but not read.
func sized(name string, size int64) Piece {
	return Piece{File: storage.File{Path: "mem://" + name, Size: size}, Name: name, Length: size}
}

// write makes a local file, and returns the piece that covers it.
func write(t testing.TB, path, content string) Piece {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(content), 0o644))
	file, err := storage.Local{}.Stat(t.Context(), path)
	check(t, err)
	return Piece{File: file, Name: path, Length: file.Size}
}

func check(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func wantError(t tester, err error, parts ...string) {
	t.Helper()
	if err == nil || errors.Is(err, io.EOF) {
		t.Fatalf("got %v, want an error with %q", err, parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Fatalf("%q lacks %q", err, part)
		}
	}
}

func wantEqual[T comparable](t tester, got, want []T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("\n got %#v\nwant %#v", got, want)
	}
}

type record struct {
	text   string
	offset int64
}

func textsOf(records []record) (texts []string) {
	for _, r := range records {
		texts = append(texts, r.text)
	}
	return texts
}

// A reading is one way to cut files and read them.
type reading struct {
	splitSize int64 // or 0, for whole files
	chunk     int
	limit     int
	delimiter string
}

func bufferOf(reader any) *Buffer {
	switch r := reader.(type) {
	case *lineReader:
		return &r.passages.buffer
	case *matchReader:
		return &r.passages.buffer
	case *textReader:
		return &r.passages.buffer
	case *recordReader:
		return &r.Buffer
	}
	return new(Buffer)
}

// read plans wholes and reads them all with one reader.
func read[T any](ctx context.Context, format Format[T], how reading, wholes ...Piece) (records []record, err error) {
	if how.splitSize == 0 {
		how.splitSize = 1 << 40
	}
	splits, err := Plan(ctx, wholes, format.Layout, how.splitSize)
	if err != nil {
		return nil, err
	}
	reader := format.NewReader(Options{Delimiter: how.delimiter})
	bufferOf(reader).Chunk, bufferOf(reader).limit = how.chunk, how.limit
	for _, p := range piecesOf(splits) {
		more, err := readPiece(ctx, reader, p)
		if records = append(records, more...); err != nil {
			return records, err
		}
	}
	return records, nil
}

func mustRead[T any](t tester, format Format[T], how reading, wholes ...Piece) []record {
	t.Helper()
	records, err := read(t.Context(), format, how, wholes...)
	check(t, err)
	return records
}

func readPiece[T any](ctx context.Context, reader Reader[T], p Piece) (records []record, err error) {
	if err := reader.Open(ctx, p); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, reader.Close()) }()
	for {
		value, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return records, nil
		} else if err != nil {
			return records, err
		}
		text, isBytes := any(value).([]byte)
		if !isBytes {
			text = any(value).(Document).Text
		}
		if cap(text) > len(text) {
			return nil, errors.New("a record has spare capacity")
		}
		if done := reader.Done(); done < 0 || done > p.Length {
			return nil, errors.New("progress is outside the piece")
		}
		records = append(records, record{string(text), reader.Offset()})
	}
}

func piecesOf(splits []Split) (pieces []Piece) {
	for _, split := range splits {
		pieces = append(pieces, split.Pieces...)
	}
	return pieces
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	w.Name = "original.txt"
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

var zstdEncoder, _ = zstd.NewWriter(nil, zstd.WithZeroFrames(true))

func zstded(text string) string { return string(zstdEncoder.EncodeAll([]byte(text), nil)) }
