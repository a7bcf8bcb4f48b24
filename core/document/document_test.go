package document

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"localagent/core/document/internal/pdf"
	"localagent/core/testbed"
	"localagent/policy"
)

func TestMain(m *testing.M) {
	if handled, status := ServeChild(os.Args[1:]); handled {
		os.Exit(status)
	}
	m.Run()
}

// file makes a PDF of objects, numbered from 1. The first is the root of the pages.
func file(objects ...string) string {
	body, table := "%PDF-1.4\n", ""
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(body))
		body += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	const end = "%sxref\n1 %d\n%strailer\n<</Size %d/Root<</Pages 1 0 R>>>>\nstartxref\n%d\n%%%%EOF\n"
	return fmt.Sprintf(end, body, len(objects), table, len(objects)+1, len(body))
}

func stream(keys, content string) string {
	return fmt.Sprintf("<<%s/Length %d>>\nstream\n%s\nendstream", keys, len(content), content)
}

// onePage has the font F, the font C with codes of two bytes, and the form X.
func onePage(contents string) string {
	return file(
		`<</Kids[<</Contents 2 0 R>>]/Resources<</XObject<</X 3 0 R>>/Font<</F<</Encoding/WinAnsiEncoding>>
			/C<</Subtype/Type0/ToUnicode 4 0 R/DescendantFonts[<</W[1[500]2 3 250]>>]>>>>>>>>`,
		contents, stream("/Subtype/Form/Matrix[1 0 0 1 0 -50]", "BT /F 10 Tf (In a form) Tj ET"),
		stream("", "begincmap 1 beginbfchar <0001> <FB01> endbfchar 2 beginbfrange <0002> <0003> <006C> <0100> <0101> [<4E2D> <6587>] endbfrange endcmap"),
	)
}

func read(t *testing.T, data string, timeout time.Duration) (string, error) {
	action := policy.Action{Kind: policy.Read, Target: "a.pdf"}
	return runChild(t.Context(), testbed.Permit(t, action), action, formatOf("a.pdf", []byte(data)).job, "a.pdf", []byte(data), timeout)
}

func TestGlyphsAreJoinedIntoWordsAndLines(t *testing.T) {
	for program, want := range map[string]string{
		`BT /F 10 Tf [(Ker) 30 (ned) -300 (caf\351)] TJ 200 0 Td (cell) Tj 12 TL (next) ' ET`: "Kerned café\tcell\nnext\n",
		"BT /C 10 Tf <00010002> Tj 7.5 0 Td <0003> Tj 5 0 Td <01000101> Tj ET":                "film 中文\n",
		"BT /F 10 Tf (Above) Tj ET /X Do":                                                     "Above\nIn a form\n",
		"BI /W 1 /H 1 ID (\xff<\x00 EI BT /F 10 Tf (After an image) Tj ET":                    "After an image\n",
		"0 1 -1 0 0 0 cm BT /F 10 Tf (On its) Tj 35 0 Td (side) Tj ET":                        "On its side\n",
	} {
		if got, err := pdf.Text([]byte(onePage(stream("", program)))); got != "[Page 1]\n"+want {
			t.Errorf("%q gives %q, %v", program, got, err)
		}
	}
}

func TestAPageThatGivesNoTextIsNamed(t *testing.T) {
	data := file("<</Resources<</Font<</F<<>>>>>>/Kids[<</Contents 2 0 R>><</Contents 3 0 R>><<>>]>>",
		stream("", "BT /F 9 Tf (One) Tj ET"), stream("/Filter/Unknown", "x"))
	got, err := read(t, "\ufeff"+strings.Replace(data, "1.4", "2.0", 1)+"\x00\x00", maxTime)
	if got != "[Page 1]\nOne\n\n[Page 2]\n[The rest of this page cannot be read.]\n\n[Page 3]\n[This page has no text that can be copied.]\n" {
		t.Errorf("%q, %v", got, err)
	}
}

func packed(data []byte) []byte {
	var out bytes.Buffer
	w, _ := zlib.NewWriterLevel(&out, zlib.BestSpeed)
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

func TestAHostileFileIsRefusedWithTheCause(t *testing.T) {
	whole := onePage(stream("", "BT /F 10 Tf (Text) Tj ET"))
	megabyte := stream("/Filter/FlateDecode", string(packed(bytes.Repeat([]byte(" "), 1<<20))))
	for name, c := range map[string]struct{ data, want string }{
		"cut short":               {whole[:len(whole)/2], "it is damaged (its end is missing)"},
		"a scan":                  {onePage(stream("", "0 0 9 9 re f")), "no text that can be copied"},
		"pages in a circle":       {file("<</Kids[1 0 R 1 0 R]>>"), "it is damaged"},
		"contents in a circle":    {file("<</Kids[<</Contents 2 0 R>>]>>", "[2 0 R]"), "it is damaged"},
		"a stream without an end": {file("<</Kids[<</Contents["+strings.Repeat("2 0 R ", 4000)+"]>>]>>", megabyte), "limit of 256 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := read(t, c.data, 10*maxTime); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestAFileThatLoopsIsGivenUp(t *testing.T) {
	t.Parallel()
	data := file("<</Kids[]>>")
	data = strings.Replace(data, "/Size", fmt.Sprintf("/Prev %d/Size", strings.Index(data, "xref")), 1)
	if _, err := read(t, data, time.Second/4); err == nil || !strings.Contains(err.Error(), "limit of 0.25 seconds") {
		t.Error(err)
	}
}

func FuzzAPageGivesValidTextOrAnError(f *testing.F) {
	f.Add("BT /C 10 Tf [<0001> -900 <0100>] TJ /F 0 Tf 1 2 (\xff) \" Q ET /X Do")
	f.Fuzz(func(t *testing.T, program string) {
		text, err := pdf.Text([]byte(onePage(stream("", program))))
		if (err == nil) == (text == "") || text != strings.ToValidUTF8(text, "") {
			t.Errorf("%q, %v", text, err)
		}
	})
}
