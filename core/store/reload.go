package store

import (
	"bytes"
	"reflect"
)

// parseCacheKey names a file together with what it was loaded into.
type parseCacheKey struct {
	path string
	into reflect.Type
}

type parsed struct {
	source Source
	value  any
}

// ReloadTOML is LoadTOML for a stored file that is consulted before every
// operation. The file is read every time, so a change counts at once.
func (f *Folder) ReloadTOML(name string, value any) (*Source, error) {
	return loadTOML(f.Path(name), value, f.ReparseTOML)
}

// ReparseTOML is ParseTOML, but parses only bytes that differ from the file's last.
// value must be zero. Its slices and maps are then shared, and must not be changed.
func (f *Folder) ReparseTOML(path string, raw []byte, value any) (*Source, error) {
	into := reflect.ValueOf(value).Elem()
	key := parseCacheKey{path, into.Type()}
	if kept, ok := f.parsed.Load(key); ok && bytes.Equal(kept.(parsed).source.raw, raw) {
		into.Set(reflect.ValueOf(kept.(parsed).value))
		return new(kept.(parsed).source), nil
	}
	source, err := ParseTOML(path, raw, value)
	if err == nil {
		f.parsed.Store(key, parsed{*source, into.Interface()})
	}
	return source, err
}
