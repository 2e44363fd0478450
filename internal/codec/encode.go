package codec

import (
	"encoding/binary"
	"net/netip"
	"time"
	"unsafe"
)

// One of these goes before each element of a slice, at its end, and before what
// a pointer holds. So nil sorts first, and a slice before its extensions.
const (
	absent  = 0x00
	present = 0x01
)

func (p *program) append(dst []byte, v unsafe.Pointer) []byte {
	switch p.lone {
	case opInt64:
		return appendInt(dst, *(*int64)(v))
	case opUint64:
		return appendUint(dst, *(*uint64)(v))
	case opRawString, opRawBytes: // a slice starts like a string
		return append(dst, *(*string)(v)...)
	case opString, opBytes:
		return appendClosed(dst, bytesOf(*(*string)(v)))
	case opNothing:
		return dst
	}
	return appendOps(dst, p.ops, v)
}

func appendOps(dst []byte, ops []op, base unsafe.Pointer) []byte {
	for i := range ops {
		o := &ops[i]
		v, start := unsafe.Add(base, o.offset), len(dst)
		switch o.code {
		case opBool:
			dst = append(dst, *(*byte)(v))
		case opInt8:
			dst = appendInt(dst, int64(*(*int8)(v)))
		case opInt16:
			dst = appendInt(dst, int64(*(*int16)(v)))
		case opInt32:
			dst = appendInt(dst, int64(*(*int32)(v)))
		case opInt64:
			dst = appendInt(dst, *(*int64)(v))
		case opUint8:
			dst = appendUint(dst, uint64(*(*uint8)(v)))
		case opUint16:
			dst = appendUint(dst, uint64(*(*uint16)(v)))
		case opUint32:
			dst = appendUint(dst, uint64(*(*uint32)(v)))
		case opUint64:
			dst = appendUint(dst, *(*uint64)(v))
		case opFloat32:
			dst = binary.BigEndian.AppendUint32(dst, orderFloat(float64(*(*float32)(v)), *(*uint32)(v)))
		case opFloat64:
			dst = binary.BigEndian.AppendUint64(dst, orderFloat(*(*float64)(v), *(*uint64)(v)))
		case opString, opBytes:
			dst = appendClosed(dst, bytesOf(*(*string)(v)))
		case opRawString, opRawBytes:
			dst = append(dst, *(*string)(v)...)
		case opByteArray:
			dst = append(dst, unsafe.Slice((*byte)(v), o.length)...)
		case opTime:
			t := (*time.Time)(v)
			dst = appendInt(appendInt(dst, t.Unix()), int64(t.Nanosecond()))
		case opAddr:
			dst = appendAddr(dst, (*netip.Addr)(v))
		default:
			dst = appendElements(dst, o, v)
		}
		if o.mask != 0 {
			Invert(dst[start:])
		}
	}
	return dst
}

func appendElements(dst []byte, o *op, v unsafe.Pointer) []byte {
	e := o.elem
	switch o.code {
	case opArray:
		for i := range o.length {
			dst = appendOps(dst, e.ops, e.at(v, i))
		}
		return dst
	case opSlice:
		s := (*sliceHeader)(v)
		for i := range s.len {
			dst = appendOps(append(dst, present), e.ops, e.at(s.data, i))
		}
	case opPointer:
		if target := *(*unsafe.Pointer)(v); target != nil {
			return appendOps(append(dst, present), e.ops, target)
		}
	}
	return append(dst, absent)
}

// appendAddr keeps the order of netip.Addr.Compare: length, address, zone.
func appendAddr(dst []byte, a *netip.Addr) []byte {
	ip, n := a.As16(), a.BitLen()/8
	dst = append(append(dst, byte(n)), ip[len(ip)-n:]...)
	if a.Is6() {
		dst = appendClosed(dst, bytesOf(a.Zone()))
	}
	return dst
}
