package input

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/dustin/go-humanize"
)

// maxDocument bounds a document of text whose length no split size has set.
const maxDocument = 64 << 20

// A Document is much or all of one file.
type Document struct {
	Name string
	Text []byte
}

// Text reads all the lines of a piece, with their ends, as one record. A file
// that cannot be cut comes in records of about 64 MiB at most. An empty file
// gives one empty document, and a piece that owns no line gives none.
func Text() Format[Document] {
	return Format[Document]{
		Layout: Layout{Cut: CutText},
		NewReader: func(opts Options) Reader[Document] {
			return &textReader{lineCursor: newLineCursor(opts), decodedSize: maxDocument}
		},
	}
}

type textReader struct {
	lineCursor
	decodedSize int
	size        int // at which another document starts
	text        []byte
	offset      int64
	unread      bool // Next has not been called on this piece
}

func (r *textReader) Open(ctx context.Context, p Piece) error {
	if err := r.lineCursor.Open(ctx, p); err != nil {
		return err
	}
	r.size, r.unread = MaxRecord, true
	room := p.Length
	if r.passages.buffer.decoded() {
		r.size, room = r.decodedSize, 4*p.Length // as text usually compresses
	}
	r.text = slices.Grow(r.text[:0], int(min(room, int64(r.size)))+overrun)
	return nil
}

func (r *textReader) Next() (Document, error) {
	buffer := &r.passages.buffer
	r.text, r.offset = r.text[:0], r.offsetOf(r.next)
	first := r.unread && buffer.piece.Offset == 0
	r.unread = false
	for {
		if r.next == len(r.passage) {
			if err := r.nextPassage(); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return Document{}, err
			}
		}
		if len(r.text) > 0 && len(r.text)+len(r.passage) > r.size {
			break
		}
		r.next = len(r.passage)
		if len(r.text) == 0 && (r.passages.finished || len(r.passage) > r.size) {
			return Document{buffer.piece.Name, r.passage}, nil // alone, so not worth a copy
		}
		r.text = append(r.text, r.passage...)
	}
	if emptyFile := first && len(buffer.Bytes()) == 0; len(r.text) == 0 && !emptyFile {
		return Document{}, io.EOF
	}
	return Document{buffer.piece.Name, slices.Clip(r.text)}, nil
}

func (r *textReader) Offset() int64 { return r.offset }

// Files reads each file as one record, with its bytes exactly as stored.
func Files() Format[Document] {
	return Format[Document]{NewReader: func(Options) Reader[Document] { return new(fileReader) }}
}

type fileReader struct {
	document Document
	unread   bool
}

func (r *fileReader) Open(ctx context.Context, p Piece) error {
	if p.File.Size > MaxRecord {
		return Finalf("%s: is %s, and the limit for a file that is read whole is %s; read it by lines or records",
			p.Name, humanize.IBytes(uint64(p.File.Size)), humanize.IBytes(MaxRecord))
	}
	stored, err := Open(ctx, p)
	if err != nil {
		return err
	}
	text := slices.Grow(r.document.Text[:0], int(p.File.Size))[:p.File.Size]
	r.document, r.unread = Document{p.Name, text}, true
	return readAndClose(stored, p.File, text)
}

func (r *fileReader) Next() (Document, error) {
	if !r.unread {
		return Document{}, io.EOF
	}
	r.unread = false
	return Document{r.document.Name, slices.Clip(r.document.Text)}, nil
}

func (r *fileReader) Offset() int64 { return 0 }

func (r *fileReader) Done() int64 {
	if r.unread {
		return 0
	}
	return int64(len(r.document.Text))
}

func (r *fileReader) Close() error {
	if cap(r.document.Text) > maxDocument {
		r.document.Text = nil
	}
	return nil
}
