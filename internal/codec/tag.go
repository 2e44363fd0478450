package codec

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
)

// FieldName returns the name of the column that a struct field is read from and
// written to: the first name in its quern, json and csv tags, or else its own.
// If that is "-", or the field is blank, it has no column.
func FieldName(f reflect.StructField) (name string, skip bool) {
	name = cmp.Or(taggedName(f), f.Name)
	if name == "-" || f.Name == "_" {
		return "", true
	}
	return name, false
}

func taggedName(f reflect.StructField) string {
	for _, key := range []string{"quern", "json", "csv"} {
		if name, _, _ := strings.Cut(f.Tag.Get(key), ","); name != "" {
			return name
		}
	}
	return ""
}

// leftOut heeds only our own tag: a field that is kept out of JSON must still
// get from map to reduce.
func leftOut(f reflect.StructField) bool {
	name, _, _ := strings.Cut(f.Tag.Get("quern"), ",")
	return name == "-" || f.Name == "_"
}

func descending(f reflect.StructField) (bool, error) {
	_, option, _ := strings.Cut(f.Tag.Get("quern"), ",")
	if option != "" && option != "desc" {
		return false, fmt.Errorf(`has the unknown option %q in its quern tag; the only one is "desc"`, option)
	}
	return option == "desc", nil
}
