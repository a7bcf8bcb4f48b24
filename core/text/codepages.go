package text

import (
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
)

type codePage struct {
	// number is what Windows calls it.
	number   uint32
	name     string
	encoding encoding.Encoding
	// charsets are the detector's names for it.
	charsets string
	// via is set for a code page that the detector does not know. Text is
	// converted to this one, which has the same letters, before it is rated.
	via *charmap.Charmap
}

// codePages lists the legacy encodings that are recognised. The first wins a tie.
func codePages(systemPage uint32) []codePage {
	const western, central = "ISO-8859-1 windows-1252", "ISO-8859-2 windows-1250"
	pages := []codePage{
		{1252, "Windows-1252", charmap.Windows1252, western, nil},
		{1251, "Windows-1251", charmap.Windows1251, "windows-1251", nil},
		{936, "GBK", simplifiedchinese.GBK, "GB18030", nil},
		{932, "Shift-JIS", japanese.ShiftJIS, "Shift_JIS", nil},
		{1250, "Windows-1250", charmap.Windows1250, central, charmap.ISO8859_2},
		{949, "EUC-KR", korean.EUCKR, "EUC-KR", nil},
		{950, "Big5", traditionalchinese.Big5, "Big5", nil},
		{20932, "EUC-JP", japanese.EUCJP, "EUC-JP", nil},
		{54936, "GB18030", simplifiedchinese.GB18030, "GB18030", nil},
		{1254, "Windows-1254", charmap.Windows1254, "ISO-8859-9 windows-1254", nil},
		{1253, "Windows-1253", charmap.Windows1253, "ISO-8859-7 windows-1253", nil},
		{1255, "Windows-1255", charmap.Windows1255, "ISO-8859-8 ISO-8859-8-I windows-1255", nil},
		{1256, "Windows-1256", charmap.Windows1256, "windows-1256", nil},
		{850, "code page 850", charmap.CodePage850, western, charmap.Windows1252},
		{866, "code page 866", charmap.CodePage866, "windows-1251", charmap.Windows1251},
		{20866, "KOI8-R", charmap.KOI8R, "KOI8-R", nil},
	}
	// The detector cannot tell Baltic text from Western, so only the system can speak for it.
	if systemPage == 1257 {
		pages = append(pages, codePage{1257, "Windows-1257", charmap.Windows1257, western, nil})
	}
	return pages
}
