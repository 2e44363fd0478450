package codec

import (
	"math/bits"
	"reflect"
)

type opcode uint8

const (
	opTable opcode = iota // not an operation: see program.lone
	opNothing
	opBool
	opInt8 // the integers of each sign go by size
	opInt16
	opInt32
	opInt64
	opUint8
	opUint16
	opUint32
	opUint64
	opFloat32
	opFloat64
	opString
	opBytes
	opRawString
	opRawBytes
	opByteArray
	opTime
	opAddr
	opArray
	opSlice
	opPointer
)

// An op encodes or decodes the part of a value at offset.
type op struct {
	code   opcode
	mask   byte // is XORed with the encoding: 0xFF for a descending field
	offset uintptr
	length int // of an array
	elem   *element
}

// An element is what an array, slice or pointer holds.
type element struct {
	ops  []op
	typ  reflect.Type
	size uintptr
	slab int // which of a decoder's slabs provides the memory
}

// A program is a type's operations, with nested structs flattened.
type program struct {
	lone  opcode // if not opTable, all there is to do, ascending and at offset 0
	ops   []op
	slabs int
}

func compile(s *Schema) program {
	var p program
	p.ops = p.compile(nil, s, 0, 0)
	if len(p.ops) == 0 {
		p.lone = opNothing
		return p
	}
	last := &p.ops[len(p.ops)-1]
	if s.open && last.mask == 0 {
		switch last.code {
		case opString:
			last.code = opRawString
		case opBytes:
			last.code = opRawBytes
		}
	}
	if len(p.ops) == 1 && last.mask == 0 && last.offset == 0 {
		p.lone = last.code
	}
	return p
}

// compile appends to ops the operations for a value of schema s at offset.
func (p *program) compile(ops []op, s *Schema, offset uintptr, mask byte) []op {
	if s.kind == Struct {
		for _, f := range s.fields {
			mask := mask
			if f.descending {
				mask = ^mask
			}
			ops = p.compile(ops, f.Schema, offset+f.offset, mask)
		}
		return ops
	}
	if s.size == 0 {
		return ops
	}
	o := op{code: opcodeOf(s), mask: mask, offset: offset, length: s.length}
	if s.elem != nil {
		o.elem = &element{ops: p.compile(nil, s.elem, 0, 0), typ: s.elem.typ, size: s.elem.size}
		o.elem.slab = p.slabs
		p.slabs++
	}
	return append(ops, o)
}

var opcodes = [...]opcode{
	Bool: opBool, Int: opInt8, Uint: opUint8, Float: opFloat32, String: opString, Bytes: opBytes,
	ByteArray: opByteArray, Time: opTime, Addr: opAddr, Array: opArray, Slice: opSlice, Pointer: opPointer,
}

func opcodeOf(s *Schema) opcode {
	switch {
	case s.kind == Int, s.kind == Uint:
		return opcodes[s.kind] + opcode(bits.TrailingZeros(uint(s.size)))
	case s.kind == Float && s.size == 8:
		return opFloat64
	}
	return opcodes[s.kind]
}
