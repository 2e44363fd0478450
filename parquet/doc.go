// Package parquet lets a job read and write Parquet files. It is a package of
// its own so that other jobs link none of its code. Importing it is enough for
// quern.Rows and quern.Columns to read .parquet files, and for --format parquet
// to write them:
//
//	import _ "github.com/quern/quern/parquet"
//
// Files are split by row group, and only the columns asked for are read.
package parquet
