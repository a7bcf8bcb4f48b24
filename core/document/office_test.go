package document

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"localagent/core/document/internal/office"
	"localagent/core/fault"
	"localagent/core/testbed"
	"localagent/policy"
)

type parts = map[string]string

func zipOf(t testing.TB, files parts) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &zip.FileHeader{Name: name}
		// Packing a small part would take most of the fuzzer's time.
		if len(files[name]) > 1<<16 {
			header.Method = zip.Deflate
		}
		w, err := archive.CreateHeader(header)
		if err == nil {
			_, err = io.WriteString(w, files[name])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// officeFile has the part main.xml. Each other part is related to all, with its name as its id and, less any digits, as its kind.
func officeFile(t testing.TB, files parts) []byte {
	relations := ""
	all := parts{"_rels/.rels": `<Relationships><Relationship Type="x/officeDocument" Target="/d/main.xml"/></Relationships>`}
	for name, content := range files {
		relations += fmt.Sprintf(`<Relationship Id="%s" Type="x/%s" Target="%[1]s.xml"/>`, name, strings.Trim(name, "0123456789"))
		all["d/"+name+".xml"] = strings.Replace(content, ">", ` xmlns:r="x/relationships">`, 1)
	}
	for name := range files {
		all["d/_rels/"+name+".xml.rels"] = "<Relationships>" + relations + "</Relationships>"
	}
	return zipOf(t, all)
}

func word(body string) parts { return parts{"main": "<document><body>" + body + "</body></document>"} }

func workbook(properties, cells string) parts {
	return parts{
		"main":          `<workbook>` + properties + `<sheets><sheet name="S" r:id="sheet"/></sheets></workbook>`,
		"sheet":         `<worksheet><sheetData><row>` + cells + `</row></sheetData></worksheet>`,
		"sharedStrings": `<sst><si><r><t>to</t></r><r><t>kyo</t></r><rPh><t>reading</t></rPh></si></sst>`,
		"styles": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode='[Red]0.0 "days"'/>
			<numFmt numFmtId="165" formatCode='"Yes";;"No"'/></numFmts>
			<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="46"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs></styleSheet>`,
	}
}

// Each file in testdata was saved by LibreOffice, from the flat file of its name.
func TestFilesThatLibreOfficeSavedAreReadWhole(t *testing.T) {
	for name, want := range map[string]string{
		"contract.docx": `[Header: Confidential]

# Terms
Pay within [Deleted by Ann: thirty][Inserted by Ann: sixty] days.[^2]
Café	订单
See [the site](https://example.com/terms).[Hidden: Not printed.][^c0]
4. Delivery
  (a) by road
  (b) by sea
5. Returns

| Item |  | Price |
| --- | --- | --- |
| Bolt<br>M4 \| M5 |  | 0.20 |

Signed.[^e2][Text box: Draft]
[Footer: Acme Ltd]
[^2]: Working days.
[^e2]: In Leeds.
[^c0]: [Comment by Bo: Is it still up?]
`,
		"budget.xlsx": `[Sheet Costs]
| Rent<br>and rates |  | 1234.50 € | 7.5% |
| 2024-02-29 | 09:30:00 | 01067 |
[Row 5]
| 0.3 | #DIV/0! | A | TRUE |
[Row 6, hidden]
| -7 |
[Hidden columns: B]
[Comment on A1: Check this.]

[Sheet Wages, hidden]
| Ann |
`,
		"pitch.pptx": `[Slide 1]
- Sales rose
  - most in May
Results
[Notes: Thank the team.]
[Comment by Bo: Add June.]

[Slide 2, hidden]
| Month | Sold |
| --- | --- |
| May | 12 |
In a group
`,
	} {
		data, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := office.Text(data); got != want {
			t.Errorf("%s: %v\n%s", name, err, cmp.Diff(want, got))
		}
	}
}

func TestWhatOnlyOtherProgramsWriteIsReadToo(t *testing.T) {
	slide := func(shapes string) string { return "<sld><cSld><spTree>" + shapes + "</spTree></cSld></sld>" }
	shape := func(role, text string) string {
		return `<sp><nvSpPr><nvPr><ph ` + role + `/></nvPr></nvSpPr><txBody><p><r><t>` + text + `</t></r></p></txBody></sp>`
	}
	for want, files := range map[string]parts{
		"[Sheet S]\n| tokyo | a<br>b_x0041_ |  | 2001-02-03 |\n": workbook("",
			`<c t="s"><v>0</v></c><c t="inlineStr"><is><t>a_x000D_b_x005F_x0041_</t></is></c><c r="D1" t="d"><v>2001-02-03</v></c>`),
		"[Sheet S]\n| 1900-02-28 | 2024-02-29 18:00:00 | 36:00:00 | 2.25 days | 1234567890123456 |\n": workbook("",
			`<c s="1"><v>59</v></c><c s="1"><v>45351.75</v></c><c s="2"><v>1.5</v></c><c s="3"><v>2.25</v></c><c><v>1234567890123456</v></c>`),
		"[Sheet S]\n| 1904-01-02 | [Formula with no saved value: =A1+1] | 0 |\n": workbook(`<workbookPr date1904="1"/>`,
			`<c s="1"><v>1</v></c><c><f>A1+1</f><v/></c><c s="4"><v>0</v></c>`),
		"once\n": word(`<p><AlternateContent><Choice><t>once</t></Choice><Fallback><t>once</t></Fallback></AlternateContent></p>`),
		"10^2 [Equation: (a)/(b)]☒[Picture: A map]\n": word(`<p><r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>2</t></r><t> </t>
			<oMath><f><num><t>a</t></num><den><t>b</t></den></f></oMath><checkBox><default val="0"/><checked/></checkBox>
			<inline><docPr descr="A map"/><graphic><graphicData><pic/></graphicData></graphic></inline></p>`),
		"[An embedded file, which is not read]\n": word(`<altChunk/>`),
		"[Slide 1]\n# Title\n- Point\n\n[Slide 2]\n[Chart]\n|  | May | June |\n| Sold |  | 4 |\n[Diagram: Plan; Do]\n": {
			"main":   `<presentation><sldIdLst><sldId id="9" r:id="slide2"/><sldId id="8" r:id="slide1"/></sldIdLst></presentation>`,
			"slide2": slide(shape(`idx="1"`, "Point") + shape(`type="title"`, "Title") + shape(`type="sldNum"`, "1")),
			"slide1": slide(`<graphicFrame><chart r:id="chart"/></graphicFrame><graphicFrame><relIds r:dm="data"/></graphicFrame>`),
			"chart": `<chartSpace><chart><ser><tx><v>Sold</v></tx><cat><pt><v>May</v></pt><pt><v>June</v></pt></cat>
				<val><pt idx="1"><v>4</v></pt></val></ser></chart></chartSpace>`,
			"data": `<dataModel><pt/><pt><t><p><r><t>Plan</t></r></p></t></pt><pt><t><p><r><t>Do</t></r></p></t></pt></dataModel>`,
		},
	} {
		if got, err := office.Text(officeFile(t, files)); got != want {
			t.Errorf("%v\n%s", err, cmp.Diff(want, got))
		}
	}
}

func TestWhatAWordFileSaysOutsideItsRunsIsRead(t *testing.T) {
	files := word(`<p><r><rPr><rStyle val="Child"/></rPr><t>a</t></r><r><rPr><dstrike/></rPr><t>b</t></r></p>
		<p><pPr><pStyle val="Secret"/></pPr><r><t>c</t></r><r><rPr><vanish val="0"/></rPr><t>d</t></r></p>
		<p><fldSimple instr=' HYPERLINK "https://example.com" '><r><t>e</t></r></fldSimple></p>`)
	files["styles"] = `<styles><style styleId="Secret"><rPr><vanish/></rPr></style>
		<style styleId="Child"><basedOn val="Secret"/></style></styles>`
	files["header"] = `<hdr><p><pict><shapetype><textpath/></shapetype><shape><textpath string="DRAFT"/></shape></pict></p></hdr>`
	files["vbaProject"] = ""
	const want = "[Header: [WordArt: DRAFT]]\n[Hidden: a][Struck out: b]\n[Hidden: c]d\n" +
		"[e](https://example.com)\n[Macros, which are not read]\n"
	if got, err := office.Text(officeFile(t, files)); got != want {
		t.Errorf("%v\n%s", err, cmp.Diff(want, got))
	}
}

func TestACellsFormatDoesNotChangeItsValue(t *testing.T) {
	for _, c := range []struct{ format, stored, want string }{
		{`"INV-"0000`, "42", "INV-0042"},
		{`_("$"* #,##0.00_);_("$"* \(#,##0.00\)`, "-5", "-$5.00"},
		{`\(000\)\ 000\-0000`, "5551234567", "5551234567"},
		{"mm:ss.00", "0.000965856481481", "00:01:23.45"},
		{"mm:ss.00", "0.5", "12:00:00"},
		{"yyyy-mm-dd hh:mm:ss.000", "45351.000000578704", "2024-02-29 00:00:00.05"},
		{"0", "-1234567890123456789", "-1234567890123456789"},
	} {
		files := workbook("", `<c s="0"><v>`+c.stored+`</v></c>`)
		files["styles"] = `<styleSheet><numFmts><numFmt numFmtId="164" formatCode='` + c.format + `'/></numFmts>
			<cellXfs><xf numFmtId="164"/></cellXfs></styleSheet>`
		if got, err := office.Text(officeFile(t, files)); got != "[Sheet S]\n| "+c.want+" |\n" {
			t.Errorf("%s as %s gives %q, %v", c.stored, c.format, got, err)
		}
	}
}

func TestAChartsValuesStandUnderTheirLabels(t *testing.T) {
	point := func(at int, value string) string { return fmt.Sprintf(`<pt idx="%d"><v>%s</v></pt>`, at, value) }
	values := "<val><formatCode>0%</formatCode>" + point(0, "0.1") + point(2, "0.3") + "</val>"
	for want, labels := range map[string]string{
		"| May |  | July |":              point(0, "May") + point(2, "July"),
		"| 2024-01-01 |  | 2024-01-03 |": "<formatCode>d-mmm</formatCode>" + point(0, "45292.0") + point(2, "45294"),
		"| 2023 H1 | H2 | 2024 H1 |": "<lvl>" + point(0, "H1") + point(1, "H2") + point(2, "H1") + "</lvl><lvl>" +
			point(0, "2023") + point(2, "2024") + "</lvl>",
	} {
		files := word(`<chart r:id="chart"/>`)
		files["chart"] = "<chartSpace><chart><plotArea><ser><cat>" + labels + "</cat>" + values +
			"</ser><valAx><title><p><t>Share</t></p></title></valAx></plotArea></chart></chartSpace>"
		if got, err := office.Text(officeFile(t, files)); got != "[Chart]\n[Axis: Share]\n|  "+want+"\n|  | 10% |  | 30% |\n" {
			t.Errorf("%v\n%s", err, got)
		}
	}
}

func TestPartsMayBeInUTF16AndNamedInAnyWay(t *testing.T) {
	main := []byte{0xFF, 0xFE}
	for _, unit := range utf16.Encode([]rune(`<?xml version="1.0" encoding="UTF-16"?><document><p><t>Café</t></p></document>`)) {
		main = append(main, byte(unit), byte(unit>>8))
	}
	got, err := office.Text(zipOf(t, parts{
		`_rels\.rels`:      "\ufeff" + `<Relationships><Relationship Type="x/officeDocument" Target="word/my%20text.xml"/></Relationships>`,
		`Word\My Text.xml`: string(main),
	}))
	if got != "Café\n" {
		t.Errorf("%q, %v", got, err)
	}
}

func TestAnOfficeFileThatCannotBeReadIsRefusedWithTheCause(t *testing.T) {
	const compound = "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"
	whole := officeFile(t, word("<p><t>Text</t></p>"))
	// stating gives an archive whose one part claims a size.
	stating := func(size uint64) []byte {
		var out bytes.Buffer
		archive := zip.NewWriter(&out)
		w, _ := archive.CreateRaw(&zip.FileHeader{Name: "_rels/.rels", CompressedSize64: 8, UncompressedSize64: size})
		_, _ = io.WriteString(w, "<a></a> ")
		_ = archive.Close()
		return out.Bytes()
	}
	crowd := parts{}
	for i := range 10_001 {
		crowd[fmt.Sprint(i, "/")] = ""
	}
	repeated := word(strings.Repeat(`<chart r:id="chart"/>`, 100))
	repeated["chart"] = "<chartSpace>" + strings.Repeat(" ", 1<<20) + "</chartSpace>"
	for name, c := range map[string]struct {
		data []byte
		code fault.Code
		want string
	}{
		"old":              {[]byte(compound), fault.Invalid, "Office 2003"},
		"encrypted":        {[]byte(compound + "E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00a\x00c\x00k\x00a\x00g\x00e\x00"), fault.Invalid, "password"},
		"cut short":        {whole[:len(whole)/2], fault.Invalid, "its end is missing"},
		"another archive":  {zipOf(t, parts{"a.txt": "a"}), fault.Invalid, "no Word, Excel or PowerPoint"},
		"a broken part":    {officeFile(t, word("<p><t>Text")), fault.Invalid, "main.xml"},
		"a missing string": {officeFile(t, workbook("", `<c t="s"><v>7</v></c>`)), fault.Invalid, "text is missing"},
		"an entity":        {officeFile(t, word("<t>&passwd;</t>")), fault.Invalid, "damaged"},
		"deep":             {officeFile(t, word(strings.Repeat("<p>", 1000))), fault.Invalid, "nested too deeply"},
		"a bomb":           {stating(17 << 20), fault.TooLarge, "limit of 16 MiB"},
		"a size that lies": {stating(3), fault.Invalid, "damaged"},
		"many parts":       {zipOf(t, crowd), fault.TooLarge, "more parts"},
		"one part, often":  {officeFile(t, repeated), fault.TooLarge, "limit of 16 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := AsText(t.Context(), testbed.Permit(t, policy.Action{Kind: policy.Read, Target: "a.DOCX"}), "a.DOCX", c.data)
			if !fault.Is(err, c.code) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func FuzzOfficePartsGiveValidTextOrAnError(f *testing.F) {
	f.Add(`<p><pPr><numPr><ilvl val="1"/><numId val="1"/></numPr></pPr><t>a</t></p><tbl><tr><tc><tcPr><gridSpan val="2"/></tcPr></tc></tr></tbl>`,
		`<num numId="1"><abstractNumId val="0"/></num><abstractNum abstractNumId="0"><lvl ilvl="1"><start val="3"/>
		<numFmt val="upperRoman"/><lvlText val="%1.%2"/></lvl></abstractNum>`)
	f.Add(`<c r="B1" s="0"><v>1.5</v></c><c t="str"><f>1</f><v>_xD83D_</v></c>`, `[$€-407]#,##0.00\ "a";[h]:mm`)
	f.Add(`<sp><p><pPr lvl="1"><buAutoNum startAt="2"/></pPr><t>a</t></p></sp><chart r:id="chart"/>`, `<ser><val><pt idx="3"/></val></ser>`)
	f.Fuzz(func(t *testing.T, body, other string) {
		text, sheet := word(body), workbook("", body)
		text["numbering"] = "<numbering>" + other + "</numbering>"
		sheet["styles"] = `<styleSheet><numFmts><numFmt formatCode='` + other + `'/></numFmts><cellXfs><xf/></cellXfs></styleSheet>`
		slides := parts{
			"main":  `<presentation><sldIdLst><sldId r:id="slide"/></sldIdLst></presentation>`,
			"slide": "<sld><cSld><spTree>" + body + "</spTree></cSld></sld>", "chart": "<chartSpace>" + other + "</chartSpace>",
		}
		for _, data := range [][]byte{officeFile(t, text), officeFile(t, sheet), officeFile(t, slides), []byte(body)} {
			if got, err := office.Text(data); err != nil && got != "" || got != strings.ToValidUTF8(got, "") {
				t.Errorf("%q, %v", got, err)
			}
		}
	})
}
