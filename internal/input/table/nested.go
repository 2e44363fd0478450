package table

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"unsafe"
)

// nestedSetter reads a struct, list or map from a cell that holds JSON.
func nestedSetter(t reflect.Type, outer []reflect.Type) (setter, error) {
	switch t.Kind() {
	case reflect.Struct:
		return structSetter(t, outer)
	case reflect.Slice:
		return sliceSetter(t, outer)
	case reflect.Array:
		return arraySetter(t, outer)
	}
	return mapSetter(t, outer)
}

// lazySetter reads a type that contains itself, with a setter for each level
// that the data has.
func lazySetter(t reflect.Type) setter {
	var set setter
	return func(to unsafe.Pointer, cell []byte) (err error) {
		if set == nil {
			if set, err = newSetter(t, nil); err != nil {
				return err
			}
		}
		return set(to, cell)
	}
}

func jsonSetter(t reflect.Type) setter {
	return func(to unsafe.Pointer, cell []byte) error {
		if len(cell) == 0 {
			cell = []byte("null")
		}
		return json.Unmarshal(cell, reflect.NewAt(t, to).Interface())
	}
}

func structSetter(t reflect.Type, outer []reflect.Type) (setter, error) {
	b, err := newBinder(t, outer)
	if err != nil {
		return nil, err
	}
	object := newObjectScanner(b.columns)
	return func(to unsafe.Pointer, cell []byte) error {
		if cell = bytes.TrimSpace(cell); peek(cell, 0) != '{' {
			return valueError(cell, "a JSON object")
		}
		object.scratch = nil // in a slice of structs, earlier elements may point into it
		cells, err := object.scan(cell)
		if err != nil {
			return err
		}
		if key, err := b.bind(to, cells); err != nil {
			return fmt.Errorf("key %q: %w", key, err)
		}
		return nil
	}, nil
}

func sliceSetter(t reflect.Type, outer []reflect.Type) (setter, error) {
	set, err := newSetter(t.Elem(), outer)
	raw := takesJSON(t.Elem())
	return func(to unsafe.Pointer, cell []byte) error {
		slice := reflect.NewAt(t, to).Elem()
		return eachElement(cell, '[', raw, func(_, element []byte) error {
			i := slice.Len()
			slice.Grow(1)
			slice.SetLen(i + 1)
			if err := set(slice.Index(i).Addr().UnsafePointer(), element); err != nil {
				return fmt.Errorf("index %d: %w", i, err)
			}
			return nil
		})
	}, err
}

func arraySetter(t reflect.Type, outer []reflect.Type) (setter, error) {
	set, err := sliceSetter(reflect.SliceOf(t.Elem()), outer)
	elements := reflect.New(reflect.SliceOf(t.Elem())).Elem()
	return func(to unsafe.Pointer, cell []byte) error {
		elements.Clear()
		elements.SetLen(0)
		if err := set(elements.Addr().UnsafePointer(), cell); err != nil {
			return err
		}
		if elements.Len() != t.Len() {
			return valueError(cell, fmt.Sprintf("a JSON array of %d", t.Len()))
		}
		reflect.Copy(reflect.NewAt(t, to).Elem(), elements)
		return nil
	}, err
}

func mapSetter(t reflect.Type, outer []reflect.Type) (setter, error) {
	setKey, err := newSetter(t.Key(), outer)
	if err != nil {
		return nil, err
	}
	setValue, err := newSetter(t.Elem(), outer)
	raw := takesJSON(t.Elem())
	key, value := reflect.New(t.Key()), reflect.New(t.Elem())
	return func(to unsafe.Pointer, cell []byte) error {
		m := reflect.NewAt(t, to).Elem()
		return eachElement(cell, '{', raw, func(name, element []byte) error {
			key.Elem().SetZero()
			value.Elem().SetZero()
			err := setKey(key.UnsafePointer(), name)
			if err == nil {
				err = setValue(value.UnsafePointer(), element)
			}
			if err != nil {
				return fmt.Errorf("key %s: %w", excerpt(name), err)
			}
			if m.IsNil() {
				m.Set(reflect.MakeMap(t))
			}
			m.SetMapIndex(key.Elem(), value.Elem())
			return nil
		})
	}, err
}

// eachElement passes visit the parts, as cells, of the JSON array or object in
// cell. An empty cell has none.
func eachElement(cell []byte, opener byte, raw bool, visit func(key, element []byte) error) (err error) {
	switch cell = bytes.TrimSpace(cell); {
	case len(cell) == 0:
		return nil
	case cell[0] != opener && opener == '[':
		return valueError(cell, "a JSON array")
	case cell[0] != opener:
		return valueError(cell, "a JSON object")
	}
	var scratch []byte
	asCell := func(value []byte, raw bool) []byte {
		return jsonCell(value, bytes.IndexByte(value, '\\') >= 0, raw, &scratch)
	}
	end := skipContainer(cell, 0, 1, func(key, value []byte) {
		if key != nil {
			key = asCell(key, false)
		}
		if err == nil {
			err = visit(key, asCell(value, raw))
		}
	})
	switch {
	case end < 0:
		return syntaxError(cell, end)
	case end < len(cell):
		return syntaxError(cell, ^end)
	}
	return err
}
