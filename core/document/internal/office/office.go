// Package office reads the text of Word, Excel and PowerPoint files, which are ZIP archives of XML parts.
// What is not text, or is hidden, is named in square brackets.
//
// A hostile file can exhaust memory: call Text only in a process that can be ended.
package office

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

const (
	zipSignature = "PK\x03\x04"
	// compoundSignature starts the formats of before 2007, and any file that has a password.
	compoundSignature = "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"

	// Extensions are those of the files that are read, or refused with a reason.
	Extensions = ".docx .docm .dotx .dotm .doc .xlsx .xlsm .xltx .xltm .xlsb .xls .pptx .pptm .ppsx .potx .ppt .pps"
)

// Matches reports whether a file is named like an Office file and starts like one.
func Matches(name string, start []byte) bool {
	signed := bytes.HasPrefix(start, []byte(zipSignature)) || bytes.HasPrefix(start, []byte(compoundSignature))
	return signed && slices.Contains(strings.Fields(Extensions), strings.ToLower(path.Ext(name)))
}

// Text returns a file's text. Its content decides what kind of file it is.
func Text(data []byte) (string, error) {
	if bytes.HasPrefix(data, []byte(compoundSignature)) {
		// The names of a compound file's streams are in UTF-16.
		if bytes.Contains(data, []byte(strings.Join(strings.Split("EncryptedPackage", ""), "\x00"))) {
			return "", errors.New("it needs a password")
		}
		return "", errors.New("it is in the binary format of Office 2003 and earlier")
	}
	a, err := openArchive(data)
	if err != nil {
		return "", err
	}
	name := a.part("").first("officeDocument")
	switch {
	case a.err != nil:
		return "", a.err
	case name == "":
		return "", errors.New("it is a ZIP archive with no Word, Excel or PowerPoint document in it")
	case strings.HasSuffix(name, ".bin"):
		return "", errors.New("it is a binary workbook")
	}
	main := a.part(name)
	var text string
	switch root := main.tree(); root.name {
	case "document":
		text = wordText(main, root)
	case "workbook":
		text = workbookText(main, root)
	case "presentation":
		text = slidesText(main, root)
	default:
		a.fail(name, fmt.Errorf("it holds a %.40q", root.name))
	}
	if a.err != nil {
		return "", a.err
	}
	if main.first("vbaProject") != "" {
		text = line(text) + "[Macros, which are not read]"
	}
	return line(text), nil
}
