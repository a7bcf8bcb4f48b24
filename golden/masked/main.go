// Masked counts the lines of each folder that a model would see with a placeholder
// in them, after the folder's credential and settings files have been learnt.
//
//	go run ./golden/masked [-v] FOLDER...
package main

import (
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"strings"

	"localagent/core/mask"
	"localagent/core/text"
	"localagent/policy"
)

func main() {
	verbose := flag.Bool("v", false, "print each line as it is and as it is masked")
	flag.Parse()
	for _, folder := range flag.Args() {
		if err := count(folder, *verbose); err != nil {
			log.Fatal(err)
		}
	}
}

func count(folder string, verbose bool) error {
	masker := mask.New()
	if err := eachText(folder, masker.Learn); err != nil {
		return err
	}
	lines, masked := 0, 0
	err := eachText(folder, func(name, content string) {
		if policy.Credential(name) {
			return
		}
		shown := strings.Split(masker.Text(content), "\n")
		for i, line := range strings.Split(content, "\n") {
			lines++
			if line == shown[i] {
				continue
			}
			masked++
			if verbose {
				fmt.Printf("%s:%d: %.150s => %.100s\n", name, i+1, strings.TrimSpace(line), strings.TrimSpace(shown[i]))
			}
		}
	})
	fmt.Printf("%s: %d of %d lines\n", folder, masked, lines)
	return err
}

func eachText(folder string, visit func(name, content string)) error {
	files := os.DirFS(folder)
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case !entry.Type().IsRegular():
			return nil
		}
		raw, err := fs.ReadFile(files, name)
		if err == nil && !text.IsBinary(raw) {
			visit(name, text.Plain(raw))
		}
		return err
	})
}
