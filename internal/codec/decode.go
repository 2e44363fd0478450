package codec

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"time"
	"unsafe"

	"github.com/quern/quern/internal/short"
)

var errCorrupt = errors.New("corrupt encoding of a key or value")

type decoder struct {
	program
	text   StringSlab
	memory []slab
	borrow bool // strings may alias the source, as byte slices do
}

func newDecoder(p program) decoder {
	return decoder{program: p, memory: make([]slab, p.slabs)}
}

func (d *decoder) decode(src []byte, v unsafe.Pointer) (rest []byte, err error) {
	switch d.lone {
	case opInt64, opUint64:
		if short.Readable(src) {
			if number, n := readPlain(src); n > 0 {
				*(*uint64)(v) = number
				return src[n:], nil
			}
		}
	case opRawBytes:
		*(*[]byte)(v) = src[:len(src):len(src)]
		return nil, nil
	case opRawString:
		*(*string)(v) = d.keep(src)
		return nil, nil
	case opNothing:
		return src, nil
	}
	rest, ok := d.decodeOps(src, d.ops, v, 0)
	if !ok {
		return nil, errCorrupt
	}
	return rest, nil
}

func (d *decoder) decodeOps(src []byte, ops []op, base unsafe.Pointer, outerMask byte) (rest []byte, ok bool) {
	for i := range ops {
		o := &ops[i]
		v, mask := unsafe.Add(base, o.offset), o.mask^outerMask
		if (o.code == opInt64 || o.code == opUint64) && mask == 0 && short.Readable(src) {
			if number, n := readPlain(src); n > 0 {
				*(*uint64)(v), src = number, src[n:]
				continue
			}
		}
		var n int // bytes read; stays 0 if they are corrupt
		switch o.code {
		case opInt8:
			n = readInto((*int8)(v), src, mask)
		case opInt16:
			n = readInto((*int16)(v), src, mask)
		case opInt32:
			n = readInto((*int32)(v), src, mask)
		case opInt64:
			n = readInto((*int64)(v), src, mask)
		case opUint8:
			n = readInto((*uint8)(v), src, mask)
		case opUint16:
			n = readInto((*uint16)(v), src, mask)
		case opUint32:
			n = readInto((*uint32)(v), src, mask)
		case opUint64:
			n = readInto((*uint64)(v), src, mask)
		case opString:
			n = d.readString((*string)(v), src, mask)
		case opBytes:
			n = d.readBytes((*[]byte)(v), src, mask)
		case opRawString:
			*(*string)(v) = d.keep(src)
			return nil, true
		case opRawBytes:
			*(*[]byte)(v) = src[:len(src):len(src)]
			return nil, true
		case opTime:
			n = readTime((*time.Time)(v), src, mask)
		case opAddr:
			n = d.readAddr((*netip.Addr)(v), src, mask)
		case opArray, opSlice, opPointer:
			if src, ok = d.decodeElements(src, o, v, mask); ok {
				continue
			}
		default:
			n = readFixed(o, v, src, mask)
		}
		if n == 0 {
			return nil, false
		}
		src = src[n:]
	}
	return src, true
}

func (d *decoder) decodeElements(src []byte, o *op, v unsafe.Pointer, mask byte) (rest []byte, ok bool) {
	e := o.elem
	if o.code == opArray {
		ok = true
		for i := 0; ok && i < o.length; i++ {
			src, ok = d.decodeOps(src, e.ops, e.at(v, i), mask)
		}
		return src, ok
	}
	var first unsafe.Pointer
	for n := 0; len(src) > 0 && src[0]^mask <= present; n++ {
		more := src[0]^mask == present
		if src = src[1:]; more {
			first = d.memory[e.slab].extend(e, n)
			if src, ok = d.decodeOps(src, e.ops, e.at(first, n), mask); !ok {
				break
			}
		}
		if o.code == opPointer {
			*(*unsafe.Pointer)(v) = first
			return src, true
		}
		if !more {
			*(*sliceHeader)(v) = sliceHeader{first, n, n}
			return src, true
		}
	}
	return nil, false
}

// keep returns b as a string that outlives it.
func (d *decoder) keep(b []byte) string {
	if d.borrow {
		return stringOf(b)
	}
	return d.text.Keep(b)
}

func (d *decoder) readString(p *string, src []byte, mask byte) int {
	if end := indexSpecial(src, mask); isVerbatim(src, end, mask) {
		*p = d.keep(src[:end])
		return end + 1
	}
	s, n := d.unescape(src, mask)
	*p = stringOf(s)
	return n
}

func (d *decoder) readBytes(p *[]byte, src []byte, mask byte) (n int) {
	if end := indexSpecial(src, mask); isVerbatim(src, end, mask) {
		*p = src[:end:end]
		return end + 1
	}
	*p, n = d.unescape(src, mask)
	return n
}

func readFixed(o *op, v unsafe.Pointer, src []byte, mask byte) int {
	switch {
	case o.code == opFloat64 && len(src) >= 8:
		*(*uint64)(v) = unorderFloat(binary.BigEndian.Uint64(src) ^ spread(mask))
		return 8
	case o.code == opFloat32 && len(src) >= 4:
		*(*uint32)(v) = unorderFloat(binary.BigEndian.Uint32(src) ^ uint32(spread(mask)))
		return 4
	case o.code == opBool && len(src) >= 1 && src[0]^mask <= 1:
		*(*byte)(v) = src[0] ^ mask
		return 1
	case o.code == opByteArray && len(src) >= o.length:
		return unmask(unsafe.Slice((*byte)(v), o.length), src, mask)
	}
	return 0
}

// unmask fills dst from src.
func unmask(dst, src []byte, mask byte) int {
	copy(dst, src)
	if mask != 0 {
		Invert(dst)
	}
	return len(dst)
}

func readTime(p *time.Time, src []byte, mask byte) int {
	var seconds int64
	var nanos uint32
	n := readInto(&seconds, src, mask)
	m := readInto(&nanos, src[n:], mask)
	if n == 0 || m == 0 {
		return 0
	}
	*p = time.Unix(seconds, int64(nanos)).UTC()
	return n + m
}

func (d *decoder) readAddr(p *netip.Addr, src []byte, mask byte) int {
	var ip [16]byte
	if len(src) == 0 || int(src[0]^mask) > min(len(ip), len(src)-1) {
		return 0
	}
	n := unmask(ip[:src[0]^mask], src[1:], mask)
	*p, _ = netip.AddrFromSlice(ip[:n])
	if p.BitLen() != 8*n {
		return 0
	}
	if !p.Is6() {
		return 1 + n
	}
	zone, m := d.unescape(src[1+n:], mask)
	if m == 0 {
		return 0
	}
	*p = p.WithZone(stringOf(zone))
	return 1 + n + m
}
