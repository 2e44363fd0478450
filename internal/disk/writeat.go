package disk

// WriteAt implements io.WriterAt.
func (f *File) WriteAt(p []byte, offset int64) (int, error) {
	if err := f.disk.check("write", f.Name()); err != nil {
		return 0, err
	}
	return f.os.WriteAt(p, offset)
}
