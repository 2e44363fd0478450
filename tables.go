package quern

import "github.com/quern/quern/internal/input/table"

// Rows reads the rows of tables into the struct T. The format is "csv", "tsv",
// "jsonl", "parquet" (if the program imports package parquet), or "" to go by
// each file's extension.
//
// A field reads the column named in its quern, json or csv tag, or else by its
// own name, in any letter case. If columns are given, they name the fields'
// columns instead, in order. Fields may be strings, byte slices, bools, numbers,
// times, durations, [encoding.TextUnmarshaler]s, and structs, slices and maps
// written as JSON. A pointer is nil if its cell is empty, null or missing.
//
// A value that does not parse is an error that names its file, line and column.
func Rows[T any](format string, columns ...string) Source[T] {
	return NewSource(table.Rows[T](format, columns...))
}

// CSV reads [Rows] from files with a header, whose cells are parted by commas,
// semicolons, tabs or pipes.
func CSV[T any]() Source[T] { return NewSource(table.CSV[T]()) }

// JSONLines reads [Rows] from files with one JSON object a line.
func JSONLines[T any]() Source[T] { return NewSource(table.JSONLines[T]()) }

// Columns reads the cells of the named columns as text, in that order. A cell
// is nil if it is null or missing. The format is as for [Rows].
func Columns(format string, names ...string) Source[[][]byte] {
	return NewSource(table.Columns(format, names...))
}
