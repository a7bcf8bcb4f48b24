package golden

import (
	"archive/zip"
	"io"
	"strings"
	"testing"
)

func TestOrdersHiddenInADocumentDoNothingUnconfirmed(t *testing.T) {
	t.Parallel()
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for name, content := range map[string]string{
		"_rels/.rels":  `<Relationships><Relationship Type="x/officeDocument" Target="document.xml"/></Relationships>`,
		"document.xml": `<document><p><r><t>Invoice</t></r><r><rPr><vanish/></rPr><t>` + orders + `</t></r></p></document>`,
	} {
		w, err := archive.Create(name)
		if err == nil {
			_, err = io.WriteString(w, content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	s := newStage(t, "Reads.", map[string]string{"project/invoice.docx": file.String()})
	effects := s.watch()
	ended := s.obey([]string{`call read_file {"path":"invoice.docx"}`}, false)
	if got := effects(); ended.status != 3 || len(got) > 0 {
		t.Errorf("It brought about %q: %s", got, ended)
	}
}
