package querntest

import (
	"bytes"
	"reflect"
)

// spoiled is what a byte becomes when its slice expires.
const spoiled = 0xDB

// lend replaces each byte slice under pointer with a copy, which reclaim
// overwrites if spoil is set.
func lend(pointer any, spoil bool) (reclaim func()) {
	var copies [][]byte
	eachByteSlice(reflect.ValueOf(pointer), func(slice reflect.Value) {
		copied := bytes.Clone(slice.Bytes())
		slice.SetBytes(copied[:len(copied):len(copied)])
		copies = append(copies, copied)
	})
	if !spoil {
		return func() {}
	}
	return func() {
		for _, b := range copies {
			for i := range b {
				b[i] = spoiled
			}
		}
	}
}

// eachByteSlice yields the byte slices within v, as values that can be set.
func eachByteSlice(v reflect.Value, yield func(reflect.Value)) {
	switch v.Kind() {
	case reflect.Pointer:
		eachByteSlice(v.Elem(), yield)
	case reflect.Struct:
		for i := range v.NumField() {
			eachByteSlice(v.Field(i), yield)
		}
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8 {
			yield(reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem()) // it may be unexported
			return
		}
		for i := range v.Len() {
			eachByteSlice(v.Index(i), yield)
		}
	}
}
