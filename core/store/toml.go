package store

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"reflect"
	"strings"

	"github.com/BurntSushi/toml"

	"localagent/core/fault"
	"localagent/core/text"
)

// MaxTOML is the largest settings, policy or definition file, in bytes.
const MaxTOML = 4 << 20

// LoadTOML is the one loader of TOML. It reads a file from anywhere into value,
// however it was saved, and rejects unknown keys and newer versions. A missing
// file leaves value alone and gives an empty Source.
func LoadTOML(path string, value any) (*Source, error) { return loadTOML(path, value, ParseTOML) }

func loadTOML(path string, value any, parse func(string, []byte, any) (*Source, error)) (*Source, error) {
	// Most of the files that are looked for are not there.
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return &Source{Path: path}, nil
	}
	raw, err := ReadLimited(path, MaxTOML)
	if errors.Is(err, fs.ErrNotExist) {
		// Taking a broken link for no file would silently drop every rule.
		if destination, err := os.Readlink(path); err == nil {
			return nil, fault.New(fault.Config, "%s is a link to %s, which does not exist.", path, destination).
				WithHint("Mend the link, or remove it.")
		}
		return &Source{Path: path}, nil
	} else if err != nil {
		return nil, fault.New(fault.Config, "Cannot read %s: %w", path, err).WithHint("Make it a readable text file, or remove it.")
	}
	return parse(path, raw, value)
}

// ParseTOML is LoadTOML for bytes that are already at hand.
func ParseTOML(path string, raw []byte, value any) (*Source, error) {
	return parseTOML(path, raw, value, true)
}

func parseTOML(path string, raw []byte, value any, strict bool) (*Source, error) {
	source := &Source{Path: path, Text: text.Plain(raw), Exists: true, raw: raw}
	if !strings.Contains(source.Text, "\n") {
		source.Text = strings.ReplaceAll(source.Text, "\r", "\n")
	}
	if line := source.tooDeep(); line > 0 {
		return nil, source.errorAt(line, "Values are nested too deeply.").WithHint("Flatten them.")
	}
	meta, err := toml.Decode(source.Text, value)
	// A newer format may fail in any way, and its version is then the real cause.
	if version := source.version(); version > Version {
		return nil, newerVersionError(path, version)
	}
	if err != nil {
		return nil, source.syntaxError(err)
	}
	for _, key := range meta.Undecoded() {
		name := key[len(key)-1]
		isVersion := len(key) == 1 && strings.EqualFold(name, "version")
		if !strict || isVersion && (meta.Type(name) == "Integer" || source.version() == Version) {
			continue
		}
		if isVersion {
			return nil, source.Errorf(name, "The version is not a whole number.").WithHint("Write version = %d.", Version)
		}
		known := keysAt(reflect.TypeOf(value), key[:len(key)-1])
		return nil, source.errorAt(source.lineOfName(key), "Unknown key %q.", name).WithHint("%s", fault.Suggest(name, known))
	}
	if strict {
		if err := source.refuseDuplicateKeys(meta.Keys()); err != nil {
			return nil, err
		}
	}
	return source, nil
}

// keysAt lists the keys that the table at path may have.
func keysAt(t reflect.Type, path []string) []string {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() == reflect.Map && len(path) > 0 {
		return keysAt(t.Elem(), path[1:])
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	var keys []string
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
		if len(path) > 0 && strings.EqualFold(name, path[0]) {
			return keysAt(field.Type, path[1:])
		}
		if name != "" && name != "-" {
			keys = append(keys, name)
		}
	}
	return keys
}

// EncodeTOML writes a value as TOML text.
func EncodeTOML(value any) (string, error) {
	var out bytes.Buffer
	encoder := toml.NewEncoder(&out)
	encoder.Indent = ""
	err := encoder.Encode(value)
	return out.String(), err
}

// UpdateTOML loads a stored file into value under its lock, and saves the text
// that edit returns, in the file's own encoding and line endings. A file that
// does not parse is never overwritten, and neither is one by text that does not.
func (f *Folder) UpdateTOML(ctx context.Context, name string, value any, edit func(*Source) (string, error)) error {
	unlock, err := f.Lock(ctx, name)
	if err != nil {
		return err
	}
	defer unlock()
	source, err := LoadTOML(f.Path(name), value)
	if err != nil {
		return err
	}
	edited, err := edit(source)
	if err != nil {
		return err
	}
	raw, err := source.encode(edited)
	if err != nil {
		return err
	}
	if _, err := ParseTOML(source.Path, raw, reflect.New(reflect.TypeOf(value).Elem()).Interface()); err != nil {
		return err
	}
	return f.Write(name, raw)
}
