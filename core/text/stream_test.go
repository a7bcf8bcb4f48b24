package text

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

func decodeInPieces(t *testing.T, raw []byte, size int) string {
	t.Helper()
	var out strings.Builder
	decoder := NewStream(func(text string) {
		if !utf8.ValidString(text) {
			t.Errorf("emitted %q", text)
		}
		out.WriteString(text)
	})
	for piece := range slices.Chunk(raw, size) {
		_, _ = decoder.Write(piece)
	}
	decoder.Flush()
	return strings.ReplaceAll(out.String(), "\r\n", "\n")
}

func encode(t *testing.T, e encoding.Encoding, text string) []byte {
	t.Helper()
	raw, err := e.NewEncoder().Bytes([]byte(strings.ReplaceAll(text, "\n", "\r\n")))
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

func TestOutputReadsTheSameHoweverItIsSplit(t *testing.T) {
	const chinese = "FAIL: 测试失败：找不到文件\nok\n错误\n没有换行"
	for name, c := range map[string]struct {
		encoding encoding.Encoding
		text     string
	}{
		"UTF-8":              {unicode.UTF8, chinese + " ✓ 😀"},
		"UTF-8 with BOM":     {unicode.UTF8BOM, chinese},
		"code page 936":      {simplifiedchinese.GBK, chinese},
		"code page 932":      {japanese.ShiftJIS, "テストに失敗しました\n表示\n"},
		"code page 866":      {charmap.CodePage866, "Ошибка: не удается найти файл\n"},
		"code page 850":      {charmap.CodePage850, "Der Befehl konnte nicht ausgeführt werden, Größe ungültig\n"},
		"UTF-16":             {unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), chinese + " 上 😀"},
		"UTF-16 with BOM":    {unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "测试上\n😀\n"},
		"UTF-16 BE with BOM": {unicode.UTF16(unicode.BigEndian, unicode.UseBOM), chinese},
		"a long UTF-8 line":  {unicode.UTF8, strings.Repeat("测试", 6000)},
		"a long GBK line":    {simplifiedchinese.GBK, "x" + strings.Repeat("测试失败", 2500)},
	} {
		raw := encode(t, c.encoding, c.text)
		for _, size := range []int{1, 2, 3, 7, 4097, len(raw)} {
			if len(raw) > 1000 && size < 7 {
				continue
			}
			if got := decodeInPieces(t, raw, size); got != c.text {
				t.Errorf("%s in pieces of %d: got %.80q", name, size, got)
			}
		}
	}
}

func TestProgramsOfOneCommandMayDifferInEncoding(t *testing.T) {
	raw := slices.Concat([]byte("plain ✓\n"), encode(t, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "wide é\n"),
		[]byte("plain again\n"), encode(t, simplifiedchinese.GBK, "测试失败：找不到文件\n"), []byte("a stray \x00 byte\nend é\n"))
	if got, want := decodeInPieces(t, raw, len(raw)), "plain ✓\nwide é\nplain again\n测试失败：找不到文件\na stray \x00 byte\nend é\n"; got != want {
		t.Errorf("got %q", got)
	}
}

func FuzzAnyOutputBecomesValidText(f *testing.F) {
	f.Add([]byte("\xff\xfea\x00\x00\xd8"), uint8(1))
	f.Add([]byte("\x00\x01\x02\xb2\n\xe2"), uint8(3))
	f.Fuzz(func(t *testing.T, raw []byte, size uint8) { decodeInPieces(t, raw, int(size)+1) })
}

func FuzzUTF8OutputIsTheSameInAnyPieces(f *testing.F) {
	f.Add("é😀\r\n日本語", uint8(0))
	f.Fuzz(func(t *testing.T, output string, size uint8) {
		if !utf8.ValidString(output) || strings.ContainsAny(output, "\x00\ufeff") {
			return
		}
		if got := decodeInPieces(t, []byte(output), int(size)+1); got != strings.ReplaceAll(output, "\r\n", "\n") {
			t.Errorf("%q gives %q", output, got)
		}
	})
}
