// Package journal is the stored form of a coordinator's records.
//
// A journal is a series of frames, one for each append, so that an append
// counts wholly or not at all. Numbers are little-endian:
//
//	"QJN" version:1 length:8 crc(body):4 crc(the 16 bytes before):4
//	body = epoch:uvarint (length:uvarint record)*
package journal

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
)

const (
	magic       = "QJN"
	version     = 1
	headerBytes = 20
)

// Encode returns one frame, which says that epoch appended records.
func Encode(epoch int, records ...[]byte) []byte {
	size := headerBytes + binary.MaxVarintLen64
	for _, record := range records {
		size += binary.MaxVarintLen64 + len(record)
	}
	frame := binary.AppendUvarint(make([]byte, headerBytes, size), uint64(epoch))
	for _, record := range records {
		frame = append(binary.AppendUvarint(frame, uint64(len(record))), record...)
	}
	frame[copy(frame, magic)] = version
	binary.LittleEndian.PutUint64(frame[4:], uint64(len(frame)-headerBytes))
	binary.LittleEndian.PutUint32(frame[12:], crc32.ChecksumIEEE(frame[headerBytes:]))
	binary.LittleEndian.PutUint32(frame[16:], crc32.ChecksumIEEE(frame[:16]))
	return frame
}

// Contents is what a journal says.
type Contents struct {
	Epoch   int // of the last whole frame, or 0 if there is none
	Records [][]byte
}

// Decode reads frames. A last frame that is cut short or fails its checksum was
// never acknowledged, and is left out. The records alias data.
func Decode(data []byte) (Contents, error) {
	var c Contents
	for rest := data; len(rest) > 0; {
		damaged := func() error { return fmt.Errorf("the journal is damaged at byte %d", len(data)-len(rest)) }
		if !startsWithHeader(rest) {
			if holdsHeader(rest) {
				return Contents{}, damaged()
			}
			break
		}
		if rest[len(magic)] != version {
			return Contents{}, fmt.Errorf("the journal has format %d, and this program reads format %d", rest[len(magic)], version)
		}
		length, body := binary.LittleEndian.Uint64(rest[4:]), rest[headerBytes:]
		if length > uint64(len(body)) {
			break
		}
		intact := crc32.ChecksumIEEE(body[:length]) == binary.LittleEndian.Uint32(rest[12:])
		if !intact && length == uint64(len(body)) {
			break
		}
		if !intact || !c.add(body[:length]) {
			return Contents{}, damaged()
		}
		rest = body[length:]
	}
	return c, nil
}

func (c *Contents) add(body []byte) (ok bool) {
	epoch, n := binary.Uvarint(body)
	if n <= 0 {
		return false
	}
	c.Epoch = int(epoch)
	for body = body[n:]; len(body) > 0; {
		length, n := binary.Uvarint(body)
		if n <= 0 || length > uint64(len(body)-n) {
			return false
		}
		end := n + int(length)
		c.Records, body = append(c.Records, body[n:end:end]), body[end:]
	}
	return true
}

func startsWithHeader(data []byte) bool {
	return len(data) >= headerBytes && string(data[:len(magic)]) == magic &&
		crc32.ChecksumIEEE(data[:16]) == binary.LittleEndian.Uint32(data[16:])
}

func holdsHeader(data []byte) bool {
	for {
		i := bytes.Index(data, []byte(magic))
		if i < 0 || startsWithHeader(data[i:]) {
			return i >= 0
		}
		data = data[i+1:]
	}
}
