package office

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxParts    = 10_000
	maxUnpacked = 256 << 20
	// An archive may unpack to maxRatio times its size, or to smallUnpacked if that is more.
	maxRatio      = 200
	smallUnpacked = 16 << 20
)

// TooLargeError says which limit an archive is past.
type TooLargeError string

func (e TooLargeError) Error() string { return string(e) }

// archive keeps the first error, and gives empty parts from then on.
type archive struct {
	files map[string]*zip.File
	// limit bounds read, which counts a part each time that it is opened.
	limit, read uint64
	err         error
}

// openArchive goes by the sizes that the archive states. The zip package unpacks no more than those.
func openArchive(data []byte) (*archive, error) {
	z, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, errors.New("it is damaged, or its end is missing")
	}
	if len(z.File) > maxParts {
		return nil, TooLargeError(fmt.Sprintf("has more parts than the limit of %d", maxParts))
	}
	a := &archive{files: map[string]*zip.File{}, limit: uint64(min(maxUnpacked, max(smallUnpacked, maxRatio*int64(len(data)))))}
	var total uint64
	for _, f := range z.File {
		total += min(f.UncompressedSize64, maxUnpacked+1)
		if f.Flags&1 != 0 {
			return nil, errors.New("it needs a password")
		}
		if a.files[partKey(f.Name)] != nil {
			return nil, fmt.Errorf("it is damaged (%.80q is in it twice)", f.Name)
		}
		a.files[partKey(f.Name)] = f
	}
	if total > a.limit {
		return nil, a.tooLarge()
	}
	return a, nil
}

func (a *archive) tooLarge() error {
	return TooLargeError(fmt.Sprintf("unpacks to more than the limit of %d MiB for a file of its size", a.limit>>20))
}

// partKey is the same for all spellings of a part's name.
func partKey(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		name = plain
	}
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

func (a *archive) fail(name string, err error) {
	if a.err == nil {
		a.err = fmt.Errorf("it is damaged (%.80s: %.100s)", name, err.Error())
	}
}

// tree parses a part. take, unless nil, is shown each complete element, and keeps it out of the tree by returning true.
func (a *archive) tree(name string, take func(*element) bool) *element {
	f := a.files[partKey(name)]
	if f == nil {
		a.fail(name, errors.New("it is missing"))
	} else if a.err == nil {
		a.read += f.UncompressedSize64
		if a.read > a.limit {
			a.err = a.tooLarge()
		}
	}
	if a.err != nil {
		return &element{}
	}
	root, err := parseFile(f, take)
	if err != nil {
		a.fail(name, err)
		return &element{}
	}
	return root
}

func parseFile(f *zip.File, take func(*element) bool) (*element, error) {
	r, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	decoder := xml.NewDecoder(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	// A part is in UTF-8 or UTF-16, and its byte order mark has settled which.
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	return parse(decoder, take)
}

// part is one XML file, with the other parts and the addresses that it refers to.
type part struct {
	archive   *archive
	name      string
	relations []relation
	byID      map[string]string
}

type relation struct{ kind, target string }

func (a *archive) part(name string) *part {
	p := &part{archive: a, name: name, byID: map[string]string{}}
	folder, base := path.Split(name)
	relations := folder + "_rels/" + base + ".rels"
	if a.files[partKey(relations)] == nil {
		return p
	}
	for _, e := range a.tree(relations, nil).children {
		target := e.attr("Target")
		if e.attr("TargetMode") != "External" && !strings.HasPrefix(target, "/") {
			target = path.Join(folder, target)
		}
		p.relations, p.byID[e.attr("Id")] = append(p.relations, relation{path.Base(e.attr("Type")), target}), target
	}
	return p
}

func (p *part) tree() *element { return p.archive.tree(p.name, nil) }

// first names the first related part of a kind, or none.
func (p *part) first(kind string) string {
	for _, r := range p.relations {
		if r.kind == kind {
			return r.target
		}
	}
	return ""
}

// related opens the parts of a kind.
func (p *part) related(kind string) (parts []*part) {
	for _, r := range p.relations {
		if r.kind == kind {
			parts = append(parts, p.archive.part(r.target))
		}
	}
	return parts
}

// target is the part's name or the address that an element refers to with an attribute such as r:id.
func (p *part) target(e *element, attribute string) string {
	for _, a := range e.attributes() {
		if a.Name.Local == attribute && strings.HasSuffix(a.Name.Space, "relationships") {
			return p.byID[a.Value]
		}
	}
	return ""
}

// open opens the part that an element refers to.
func (p *part) open(e *element, attribute string) *part {
	name := p.target(e, attribute)
	if name == "" {
		p.archive.fail(p.name, errors.New("it refers to a part that is missing"))
	}
	return p.archive.part(name)
}
