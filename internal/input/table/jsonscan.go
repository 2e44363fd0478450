package table

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/quern/quern/internal/scan"
)

// The skip functions check the JSON at text[at] and return where it ends. If it
// is malformed they return the complement of the place, which is negative.

const maxJSONDepth = 1000

// peek returns 0, which JSON allows nowhere, past the end.
func peek(text []byte, at int) byte {
	if uint(at) < uint(len(text)) {
		return text[at]
	}
	return 0
}

func skipSpace(text []byte, at int) int {
	for uint(at) < uint(len(text)) && text[at] <= ' ' && (text[at] == ' ' || text[at] == '\t' || isLineEnd(text[at])) {
		at++
	}
	return at
}

func skipValue(text []byte, at, depth int) int {
	switch peek(text, at) {
	case '"':
		end, _ := skipString(text, at)
		return end
	case '{', '[':
		return skipContainer(text, at, depth+1, nil)
	case 't':
		return skipWord(text, at, "true")
	case 'f':
		return skipWord(text, at, "false")
	case 'n':
		return skipWord(text, at, "null")
	}
	return skipNumber(text, at)
}

func skipWord(text []byte, at int, word string) int {
	if end := at + len(word); end <= len(text) && string(text[at:end]) == word {
		return end
	}
	return ^at
}

// skipContainer passes visit, if any, each element of an array or object, with
// its quoted key if it has one.
func skipContainer(text []byte, at, depth int, visit func(key, value []byte)) int {
	if depth > maxJSONDepth {
		return ^at
	}
	closer := text[at] + 2 // of both kinds of bracket
	if at = skipSpace(text, at+1); peek(text, at) == closer {
		return at + 1
	}
	for {
		var key []byte
		if closer == '}' {
			if key, at = skipKey(text, at); at < 0 {
				return at
			}
			at = skipSpace(text, at)
		}
		end := skipValue(text, at, depth)
		if end < 0 {
			return end
		}
		if visit != nil {
			visit(key, text[at:end:end])
		}
		switch at = skipSpace(text, end); peek(text, at) {
		case closer:
			return at + 1
		case ',':
			at = skipSpace(text, at+1)
		default:
			return ^at
		}
	}
}

// skipKey skips a key, which it returns with its quotes, and the colon.
func skipKey(text []byte, at int) (key []byte, end int) {
	if peek(text, at) != '"' {
		return nil, ^at
	}
	if end, _ = skipString(text, at); end < 0 {
		return nil, end
	}
	colon := skipSpace(text, end)
	if peek(text, colon) != ':' {
		return nil, ^colon
	}
	return text[at:end], colon + 1
}

func skipString(text []byte, at int) (end int, escaped bool) {
	for at++; ; {
		word := wordAt(text, at)
		// Only the lowest of these bits is sure to be right.
		quotes, slashes := word^'"'*scan.EachByte, word^'\\'*scan.EachByte
		special := ((quotes - scan.EachByte) | (slashes - scan.EachByte) | (word - ' '*scan.EachByte)) &^ word & scan.HighBits
		if special == 0 {
			at += 8
			continue
		}
		at += bits.TrailingZeros64(special) / 8
		if peek(text, at) == '"' {
			return at + 1, escaped
		}
		_, size := readEscape(text[at:])
		if size == 0 {
			return ^at, escaped
		}
		at, escaped = at+size, true
	}
}

// wordAt loads eight bytes, with zeros for those past the end.
func wordAt(text []byte, at int) (word uint64) {
	if len(text) >= 8 {
		from := min(at, len(text)-8)
		return binary.LittleEndian.Uint64(text[from:]) >> (8 * uint(at-from))
	}
	for i, c := range text[at:] {
		word |= uint64(c) << (8 * uint(i))
	}
	return word
}

func skipNumber(text []byte, at int) int {
	if peek(text, at) == '-' {
		at++
	}
	if peek(text, at) == '0' {
		at++
	} else {
		at = skipDigits(text, at)
	}
	if peek(text, at) == '.' {
		at = skipDigits(text, at+1)
	}
	if peek(text, at)|0x20 == 'e' {
		if at++; peek(text, at) == '+' || peek(text, at) == '-' {
			at++
		}
		at = skipDigits(text, at)
	}
	return at
}

func skipDigits(text []byte, start int) int {
	for at := start; ; at += 8 {
		if others := scan.NonDigits(wordAt(text, at)); others != 0 {
			if at += bits.TrailingZeros64(others) / 8; at == start {
				return ^at
			}
			return at
		}
	}
}

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// readEscape decodes the escape that starts text. Its size is 0 if there is none.
func readEscape(text []byte) (r rune, size int) {
	if len(text) < 2 || text[0] != '\\' {
		return 0, 0
	}
	if c := shortEscapes[text[1]]; c != 0 {
		return rune(c), 2
	}
	if text[1] == 'u' && len(text) >= 6 {
		if n, err := strconv.ParseUint(view(text[2:6]), 16, 16); err == nil {
			return rune(n), 6
		}
	}
	return 0, 0
}

// appendUnescaped appends the text of a string that skipString has passed.
// Half a surrogate pair becomes U+FFFD.
func appendUnescaped(out, quoted []byte) []byte {
	for rest := quoted[1 : len(quoted)-1]; ; {
		i := bytes.IndexByte(rest, '\\')
		if i < 0 {
			return append(out, rest...)
		}
		r, size := readEscape(rest[i:])
		if utf16.IsSurrogate(r) {
			low, lowSize := readEscape(rest[i+size:])
			if r = utf16.DecodeRune(r, low); r != utf8.RuneError {
				size += lowSize
			}
		}
		out, rest = utf8.AppendRune(append(out, rest[:i]...), r), rest[i+size:]
	}
}

// syntaxError explains the negative result of a skip function.
func syntaxError(text []byte, result int) error {
	at := ^result
	switch c := peek(text, at); {
	case at >= len(text):
		return fmt.Errorf("the JSON is cut off, or goes on in another line, after %s", excerpt(text[max(0, at-20):]))
	case (c == '{' || c == '[') && bytes.Count(text[:at], []byte("{"))+bytes.Count(text[:at], []byte("[")) >= maxJSONDepth:
		return fmt.Errorf("the JSON is malformed or more than %d levels deep at byte %d", maxJSONDepth, at+1)
	}
	return fmt.Errorf("the JSON is malformed at byte %d: %s", at+1, excerpt(text[at:]))
}
