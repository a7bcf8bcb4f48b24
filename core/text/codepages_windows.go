package text

import "golang.org/x/sys/windows"

// systemCodePage is the one in which this machine's older programs save text.
func systemCodePage() uint32 {
	const utf8Page = 65001
	if page := windows.GetACP(); page != utf8Page {
		return page
	}
	return 1252
}
