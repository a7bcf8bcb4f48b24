package text

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"localagent/core/fault"
)

// samples pairs the name of an encoding with text that people would save in it.
func samples() [][2]string {
	return [][2]string{
		{"UTF-8", "café 世界 🙂"}, {"UTF-8 with BOM", "café"},
		{"UTF-16 LE with BOM", "é世🙂"}, {"UTF-16 BE with BOM", "é世🙂"}, {"UTF-32 LE with BOM", "é世🙂"},
		{"UTF-16 LE", "é世🙂"}, {"UTF-16 BE", "Привет, это довольно длинная строка"},
		{"Windows-1252", "café"}, {"Windows-1252", "déjà vu, naïve"}, {"Windows-1252", "Größe ändern"},
		{"Windows-1252", "it’s “fine” – €5"}, {"Windows-1252", "© 2020"}, {"Windows-1252", "configuração"},
		{"Windows-1252", "¿Qué año?"}, {"Windows-1252", "ÉTÉ"}, {"Windows-1252", "25°C, 3µs"},
		{"Windows-1250", "Příliš žluťoučký kůň"}, {"Windows-1250", "Błąd połączenia"},
		{"Windows-1251", "Привет, мир"}, {"Windows-1251", "ошибка"}, {"code page 866", "Файл не найден"},
		{"KOI8-R", "Не удалось открыть файл"}, {"Windows-1253", "Το αρχείο δεν βρέθηκε"},
		{"Windows-1254", "Bağlantı başarısız"}, {"code page 850", "Datenträger überprüfen"},
		{"Shift-JIS", "日本語"}, {"Shift-JIS", "こんにちは"}, {"Shift-JIS", "ソースを表示"},
		{"EUC-JP", "ファイルを開く"}, {"GBK", "中文"}, {"GBK", "测试失败"}, {"GBK", "你好，世界"},
		{"Big5", "找不到檔案"}, {"Big5", "中文測試"}, {"EUC-KR", "안녕하세요"}, {"EUC-KR", "파일을 열 수 없습니다"},
	}
}

func saved(t testing.TB, name, content string) []byte {
	all := map[string]encoding.Encoding{
		"UTF-8": unicode.UTF8, "UTF-8 with BOM": unicode.UTF8BOM,
		"UTF-16 LE":          unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"UTF-16 BE":          unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		"UTF-16 LE with BOM": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16 BE with BOM": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		"UTF-32 LE with BOM": utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
	}
	for _, page := range codePages(1257) {
		all[page.name] = page.encoding
	}
	raw, err := all[name].NewEncoder().Bytes([]byte(content))
	if err != nil {
		t.Fatal(name, err)
	}
	return raw
}

func TestEncodingsAreRecognisedInShortSourceFiles(t *testing.T) {
	for _, sample := range samples() {
		raw := saved(t, sample[0], "# "+sample[1]+"\r\nn = 1\n")
		doc, err := Decode(raw)
		if err != nil {
			t.Fatal(sample, err)
		}
		want := "# " + sample[1] + "\nn = 1\n"
		if doc.Encoding() != sample[0] || doc.Text() != want || Plain(raw) != want || IsBinary(raw) {
			t.Errorf("%v read as %s: %q", sample, doc.Encoding(), doc.Text())
		}
	}
}

func TestBinaryIsRefused(t *testing.T) {
	for _, raw := range []string{"\x00", "a\x00b", "abc\x00def\n", "\x00\x01\x02\x03", "\x89PNG\r\n\x1a\n",
		"\x7fELF\x02\x01\x01\x00\x00\x00", "one line\n\x00and another one\n\x00", "\x01\x00\x02\x00\x03\x00"} {
		if _, err := Decode([]byte(raw)); !fault.Is(err, fault.Invalid) || !IsBinary([]byte(raw)) {
			t.Errorf("%q: %v", raw, err)
		}
	}
}

func TestSpliceKeepsOddBytes(t *testing.T) {
	for _, c := range []struct{ name, raw, old, replacement, want string }{
		{"local ending", "a\nb\r\nc\n", "b", "b\nx", "a\nb\r\nx\r\nc\n"},
		{"ending for a last line", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		{"CRLF is not doubled", "a\r\n", "a", "a\r\nb", "a\r\nb\r\n"},
		{"lone CR", "a\rb\r\r\nc", "c", "d", "a\rb\r\r\nd"},
		{"stray byte in UTF-8", "é\xff n", "n", "世", "é\xff 世"},
		{"stray byte copied", "é a\xffb", "a\ufffdb", "x\ufffdy", "é x\xffy"},
		{"second spelling", "\x93\xfa\x96\x7b\x82\xcc\x87\x90 n", "n", "≒", "\x93\xfa\x96\x7b\x82\xcc\x87\x90 \x81\xe0"},
		{"lone surrogate and odd byte", "\xff\xfe\x00\xd8n\x00!", "n", "mn", "\xff\xfe\x00\xd8m\x00n\x00!"},
	} {
		doc, _ := Decode([]byte(c.raw))
		at := strings.Index(doc.Text(), c.old)
		if got, err := doc.Splice([]Span{{at, at + len(c.old), c.replacement}}); err != nil || string(got) != c.want {
			t.Errorf("%s: %q, %v", c.name, got, err)
		}
	}
}

func TestSpliceRefusesWhatItCannotWrite(t *testing.T) {
	doc, _ := Decode([]byte("caf\xe9\n"))
	if _, err := doc.Splice([]Span{{0, 0, "→"}}); err == nil || !strings.Contains(err.Error(), `Windows-1252, which cannot hold "→"`) {
		t.Errorf("got %v", err)
	}
	for _, spans := range [][]Span{{{-1, 0, ""}}, {{2, 1, ""}}, {{0, 4, ""}}, {{0, 99, ""}}, {{0, 2, ""}, {1, 3, ""}}, {{0, 0, "\xff"}}} {
		if _, err := doc.Splice(spans); !fault.Is(err, fault.Invalid) {
			t.Errorf("%v: %v", spans, err)
		}
	}
}

func TestNewCharactersAreNotWrittenOnAWeakGuess(t *testing.T) {
	const russian = "Не удалось открыть файл настроек, проверьте права доступа и повторите попытку"
	for _, c := range []struct {
		encoding, content, added string
		refused                  bool
	}{
		{"Windows-1252", "café", "x", false},
		{"Windows-1252", "café", "thé", false},
		{"Windows-1252", "café", "ñ", true},
		{"Windows-1250", "mały", "č", true},
		{"Windows-1251", "я", "é", true},
		{"GBK", "中文", "好", true},
		{"Windows-1251", russian, "щ", false},
		{"GBK", "无法打开配置文件，请检查访问权限以后再试一次，或者使用默认的设置", "好", false},
	} {
		doc, _ := Decode(saved(t, c.encoding, c.content))
		got, err := doc.Splice([]Span{{0, 0, c.added}})
		if c.refused && (err == nil || !strings.Contains(err.Error(), "Cannot tell whether") || !strings.Contains(fault.From(err).Hint, "UTF-8")) {
			t.Errorf("%v: %q, %v", c, got, err)
		}
		if !c.refused && !bytes.Equal(got, saved(t, c.encoding, c.added+c.content)) {
			t.Errorf("%v: %q, %v", c, got, err)
		}
	}
}

func TestTheSystemsCodePageSettlesWhatTheTextDoesNot(t *testing.T) {
	for page, sample := range map[uint32][2]string{1250: {"Windows-1250", "mały"}, 1257: {"Windows-1257", "Nepavyko įrašyti failų"}, 950: {"Big5", "錯誤"}} {
		if got := guess(saved(t, sample[0], sample[1]), page).name; got != sample[0] {
			t.Errorf("%v read as %s", sample, got)
		}
	}
}

func TestSpliceEqualsSavingTheEditedText(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, sample := range samples() {
		for round := range 30 {
			endings := [][]string{{"\n"}, {"\r\n"}, {"\n", "\r\n"}}[round%3]
			var pieces []string
			for range 2 + rng.IntN(5) {
				pieces = append(pieces, strings.Split("note = 1 # "+sample[1], "")...)
				pieces = append(pieces, endings[rng.IntN(len(endings))])
			}
			pieces = pieces[:len(pieces)-rng.IntN(2)]
			start := rng.IntN(len(pieces))
			end := min(len(pieces), start+rng.IntN(30))
			head, cut, tail := strings.Join(pieces[:start], ""), strings.Join(pieces[start:end], ""), strings.Join(pieces[end:], "")
			replacement := "x" + sample[1] + strings.Repeat("\n", 2-len(endings))
			doc, err := Decode(saved(t, sample[0], head+cut+tail))
			if err != nil {
				t.Fatal(sample, err)
			}
			got, err := doc.Splice([]Span{{len(Plain([]byte(head))), len(Plain([]byte(head + cut))), replacement}})
			want := saved(t, sample[0], head+strings.ReplaceAll(replacement, "\n", endings[0])+tail)
			if err != nil || !bytes.Equal(got, want) {
				t.Fatalf("%v as %s: %q, want %q; %v", sample, doc.Encoding(), got, want, err)
			}
		}
	}
}

func FuzzSplice(f *testing.F) {
	for _, sample := range samples() {
		f.Add(saved(f, sample[0], sample[1]+"\r\nx\n"), uint(3))
	}
	f.Fuzz(func(t *testing.T, raw []byte, offset uint) {
		if !utf8.ValidString(Plain(raw)) {
			t.Fatal("the text is not UTF-8")
		}
		doc, err := Decode(raw)
		if err != nil {
			return
		}
		if same, err := doc.Splice(nil); err != nil || !bytes.Equal(same, raw) {
			t.Fatalf("no edit gave %q, %v", same, err)
		}
		at := int(offset % uint(len(doc.Text())+1))
		got, err := doc.Splice([]Span{{at, at, "#"}})
		if err != nil {
			// Big5 spells a few letters together with their accent.
			if utf8.ValidString(doc.Text()[at:]) && doc.Encoding() != "Big5" {
				t.Fatal(err)
			}
			return
		}
		unit := len(got) - len(raw)
		for i := 0; i <= len(raw); i++ {
			if bytes.Equal(slices.Concat(got[:i], got[i+unit:]), raw) {
				return
			}
		}
		t.Fatalf("other bytes changed: %q", got)
	})
}

func TestEscapeShowsWhatATerminalWouldObey(t *testing.T) {
	for input, want := range map[string]string{
		"a\tb\né 世 ❤️ \ufffd":       "a\tb\né 世 ❤️ \ufffd",
		"\x1b[2J\r\x7f\x00":         `\x1b[2J\r\x7f\x00`,
		"a\u009b\u202e\u200b\u2028": `a\u009b\u202e\u200b\u2028`,
		"\xff\U000e0041z":           `\xff\U000e0041z`,
	} {
		if got := Escape(input); got != want {
			t.Errorf("%q gave %q", input, got)
		}
	}
	if got := EscapeLine("a\nb"); got != `a\nb` {
		t.Errorf("got %q", got)
	}
	if n := testing.AllocsPerRun(5, func() { Escape("clean é 世\n") }); n != 0 {
		t.Errorf("%v allocations for clean text", n)
	}
}

func BenchmarkPlainOfAMegabyte(b *testing.B) {
	for _, name := range []string{"UTF-8", "UTF-16 LE", "Shift-JIS"} {
		raw := saved(b, name, strings.Repeat("value = compute(1) # ソースを表示\n", 1<<15))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(raw)))
			for b.Loop() {
				Plain(raw)
			}
		})
	}
}
