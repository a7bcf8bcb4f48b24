package document

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/image/font/gofont/goregular"

	"localagent/core/document/internal/content"
	"localagent/core/document/internal/office"
	"localagent/core/document/internal/pdf"
	"localagent/core/document/internal/typeset"
)

func written(t *testing.T, format, source string, textOf func([]byte) (string, error)) (data []byte, text string) {
	t.Helper()
	r, err := render(Source{Text: source}, format)
	if err == nil {
		text, err = textOf(r.Data)
	}
	if err != nil {
		t.Fatalf("%q: %v", source, err)
	}
	return r.Data, text
}

func sheetXML(t *testing.T, workbook []byte) string {
	archive, err := zip.NewReader(bytes.NewReader(workbook), int64(len(workbook)))
	if err != nil {
		t.Fatal(err)
	}
	sheet, err := fs.ReadFile(archive, "xl/worksheets/sheet1.xml")
	if err != nil {
		t.Fatal(err)
	}
	return string(sheet)
}

func TestEveryCellComesBackAsItWasAndNoneIsAFormula(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := strings.Split(`=|+|-|@|0|1|90|1234567|.|.|e|%| |SUM(A1)|"|,|<f>|&|_x|000D|_|2024-02-29|1900-01-01|é|😀`, "|")
	source, want := "a,b\n", "[Sheet Sheet1]\n| a | b |\n"
	for range 3000 {
		cell := ""
		for range 1 + random.IntN(4) {
			cell += pieces[random.IntN(len(pieces))]
		}
		source += `"` + strings.ReplaceAll(cell, `"`, `""`) + "\",x\n"
		want += "| " + cell + " | x |\n"
	}
	data, got := written(t, "xlsx", source, office.Text)
	gotLines := strings.Split(got, "\n")
	for i, line := range strings.Split(want, "\n") {
		if gotLines[i] != line {
			t.Fatalf("%q came back as %q", line, gotLines[i])
		}
	}
	if strings.Contains(sheetXML(t, data), "<f") {
		t.Error("There is a formula.")
	}
}

func TestOnlyPlainNumbersAndDatesAreNotText(t *testing.T) {
	for source, want := range map[string]string{
		"2024,h\n-1.50,007,+44,1e3,2024-02-29,1234567890123456,12\n": "[<v>-1.50</v> <v>45351</v> <v>12</v>]",
		"a;b;c\n1.234;1,5;12\n": "[<v>12</v>]",
	} {
		data, _ := written(t, "xlsx", source, office.Text)
		if got := fmt.Sprint(regexp.MustCompile(`<v>.*?</v>`).FindAllString(sheetXML(t, data), -1)); got != want {
			t.Errorf("%q has the numbers %s", source, got)
		}
	}
}

func TestATableIsReadHoweverItWasSaved(t *testing.T) {
	for _, source := range []string{
		"name,size\n\"Disk, 5\"\"\",2\n", "\ufeffname;size\r\nDisk, 5\";2\r\n\r\n", "name\tsize\rDisk, 5\"\t2", "sep=:\nname:size\nDisk, 5\":2\n",
		"name, size\n\"Disk, 5\"\"\", 2\n", "| name | size |\n| --- | --: |\n| Disk, 5\" | 2 |\n",
	} {
		if _, got := written(t, "xlsx", source, office.Text); got != "[Sheet Sheet1]\n| name | size |\n| Disk, 5\" | 2 |\n" {
			t.Errorf("%q gives %q", source, got)
		}
	}
}

func TestAWorkbookKeepsWhatItsSourceMeant(t *testing.T) {
	for source, want := range map[string]string{
		"a\n\"1\n2\"\n\n3\n\n":                     "| a |\n| 1<br>2 |\n[Row 4]\n| 3 |\n",
		"a\tb\n\"Hi\" she said\t1\nc\t2\n":         "| a | b |\n| \"Hi\" she said | 1 |\n| c | 2 |\n",
		"| a |\n| - |\n| ~~10~~ |\n\n3. b\n4. c\n": "| a |\n| ~~10~~ |\n\n[Sheet Text]\n| 3. b |\n| 4. c |\n",
	} {
		if _, got := written(t, "xlsx", source, office.Text); got != "[Sheet Sheet1]\n"+want {
			t.Errorf("%q gives %q", source, got)
		}
	}
}

func TestHeadingsNameSheetsAndOtherTextIsKept(t *testing.T) {
	const table = "\n\n| a |\n| - |\n| 1 |\n\n"
	_, got := written(t, "xlsx", "# Costs"+table+"# costs"+table+"# In/out"+table+"The end.", office.Text)
	const rows = "]\n| a |\n| 1 |\n\n"
	if got != "[Sheet Costs"+rows+"[Sheet Sheet2"+rows+"[Sheet Sheet3"+rows+"[Sheet Text]\n| costs |\n| In/out |\n| The end. |\n" {
		t.Error(got)
	}
}

func TestAPDFHoldsEveryWordOverManyPages(t *testing.T) {
	var source strings.Builder
	count := 0
	words := func(n int) (text string) {
		for range n {
			count++
			text += fmt.Sprintf("wörd%dя ", count)
		}
		return strings.TrimSpace(text)
	}
	fmt.Fprintf(&source, "# %s\n\n*%s*\n\n- %s\n  1. %s\n\n```\n%s\n```\n\n", words(30), words(900), words(40), words(40), words(40))
	fmt.Fprintf(&source, "| Heading | b |\n| - | - |\n| %s | %s |\n", words(1500), words(2))
	for range 60 {
		fmt.Fprintf(&source, "| %s | %s |\n", words(1), words(9))
	}
	_, got := written(t, "pdf", source.String(), pdf.Text)
	for i := 1; i <= count; i++ {
		if n := strings.Count(got, fmt.Sprintf("wörd%dя", i)); n != 1 {
			t.Fatalf("Word %d is there %d times.", i, n)
		}
	}
	if strings.Count(got, "Heading") < 3 {
		t.Error("The table's header is not repeated on each page.")
	}
}

func TestAPDFIsRefusedForCharactersThatItCannotShow(t *testing.T) {
	// A file that is no font, and a font that lacks them, are passed over.
	font := filepath.Join(t.TempDir(), "font.ttf")
	if err := os.WriteFile(font, goregular.TTF, 0o600); err != nil {
		t.Fatal(err)
	}
	blocks, _, _ := content.FromMarkdown("| a |\n| - |\n| 订 |")
	if _, err := typeset.PDF(blocks, []string{"missing.ttf", "write.go", font}); err == nil || !strings.Contains(err.Error(), "订 (U+8BA2)") {
		t.Error(err)
	}
	// DejaVu has Arabic letters, but they would be drawn unjoined and backwards.
	if _, err := render(Source{Text: "سلام"}, "pdf"); err == nil || !strings.Contains(err.Error(), "U+0633") {
		t.Error(err)
	}
}

func TestASourceThatWouldLoseSomethingIsRefused(t *testing.T) {
	for _, c := range []struct{ format, source, want string }{
		{"docx", "Text\n\n> | a | b |\n> | - | - |\n> | 1 | 2 \\| 3 | |\n> | 1 | 2 | 3 |\n", "Line 6 has 3 cells"},
		{"xlsx", "a,b\n\"1,2\n3,4\n", "Line 2 of the table"},
		{"xlsx", "a,b\n5\" disk,1\n\"open,2\nc,3\n", "Line 3 of the table"},
		{"xlsx", "a\n" + strings.Repeat("😀", 20_000), "cell A2"},
		{"pdf", strings.Repeat("| a ", 40) + "\n" + strings.Repeat("| - ", 40), "40 columns"},
		{"pptx", "a\x1b[2J", "U+001B"},
		{"pdf", " \n---\n", "no text"},
	} {
		if _, err := render(Source{Text: c.source}, c.format); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestWhatWouldRunOffASlideGoesOnTheNext(t *testing.T) {
	r, err := render(Source{Text: "# One\n\n" + strings.Repeat("1. item\n", 10) + "\n| h |\n| - |\n" + strings.Repeat("| c |\n", 10) + "\n## Two"}, "pptx")
	slides := strings.Split(r.HTML, "<hr>\n")
	if err != nil || len(slides) != 5 || !strings.HasPrefix(slides[1], "<h1>One</h1>\n<ol start=\"9\">") ||
		strings.Count(r.HTML, "<th ") != 2 || strings.Count(r.HTML, "<td ") != 10 {
		t.Errorf("%v\n%s", err, r.HTML)
	}
}

func FuzzASourceGivesADocumentThatLoadsNothingOrAnError(f *testing.F) {
	f.Add("# a\n\n![b](/etc/passwd) <img src=x> [c](file:///etc/passwd) <https://a.example/\"> [d](http://a \"t\")\n\n<iframe src=x>\n\n- > 1. `e`")
	f.Add("| a | b |\n| - | :-: |\n| =1 | *x*<br>y |\n\n***\n\n    code")
	f.Add("sep=;\n\"a\nb\";1\n2")
	allowed := regexp.MustCompile(`</?(p|h[1-6]|pre|code|hr|br|[ou]l|li|blockquote|table|colgroup|t[rhd]|strong|em|del|a)>|` +
		`<ol start="\d+">|<col style="width: [\d.]+%">|<t[hd] align="\w+">|<a href="(?i:https?|mailto):[^"<>]*">`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range []string{"docx", "pptx", "xlsx", "pdf"} {
			r, err := render(Source{Text: strings.ToValidUTF8(text, "")}, format)
			if strings.ContainsAny(allowed.ReplaceAllString(r.HTML, ""), `<>"`) {
				t.Errorf("%s", r.HTML)
			}
			if err == nil && format == "xlsx" {
				if _, err := office.Text(r.Data); err != nil {
					t.Error(err)
				}
			}
		}
	})
}
