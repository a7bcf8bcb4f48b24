package files

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/project"
	"localagent/core/text"
	"localagent/policy"
	"localagent/tools/files/internal/grep"
)

type searchArgs struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path,omitempty" is:"path" help:"default: the whole project"`
	Glob    string `json:"glob,omitempty" for:"large" help:"such as *.go"`
	Context int    `json:"context,omitempty" for:"large" help:"lines around each match"`
}

type match struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Text string `json:"text"`
	// Before and After are the lines around it that no other match shows.
	Before []string `json:"before,omitempty"`
	After  []string `json:"after,omitempty"`
}

type searchResult struct {
	Matches   []match `json:"matches"`
	Truncated bool    `json:"truncated"`
	// TooLarge counts the text files that were not searched for their size.
	TooLarge int `json:"too_large"`
	Withheld int `json:"withheld"`
}

func (f searchResult) Text() string {
	var page strings.Builder
	for _, m := range f.Matches {
		for i, line := range m.Before {
			fmt.Fprintf(&page, "%s-%d- %s\n", shownPath(m.Path), m.Line-len(m.Before)+i, line)
		}
		fmt.Fprintf(&page, "%s:%d: %s\n", shownPath(m.Path), m.Line, m.Text)
		for i, line := range m.After {
			fmt.Fprintf(&page, "%s-%d- %s\n", shownPath(m.Path), m.Line+1+i, line)
		}
	}
	if len(f.Matches) == 0 {
		page.WriteString("No matches.\n")
	}
	if f.Truncated {
		fmt.Fprintf(&page, "[Cut at %d matches. Use a narrower pattern or path.]\n", len(f.Matches))
	}
	if f.TooLarge > 0 {
		fmt.Fprintf(&page, "[Files over %d MiB, not searched: %d.]\n", maxFile>>20, f.TooLarge)
	}
	return page.String() + withheldNote(f.Withheld)
}

func search(_ context.Context, s *core.Session, args searchArgs) (*core.Plan, error) {
	switch {
	case args.Pattern == "":
		return nil, fault.New(fault.Usage, "The pattern is empty.").WithHint("Give the text to look for.")
	case len(args.Pattern) > maxPattern:
		return nil, fault.New(fault.TooLarge, "The pattern is longer than %d bytes.", maxPattern).WithHint("Look for a short part of it.")
	case strings.Contains(args.Pattern, "\n"):
		return nil, fault.New(fault.Usage, "The pattern has a line break, and search looks at single lines.").
			WithHint("Look for one of its lines.")
	case args.Context < 0 || args.Context > maxContext:
		return nil, fault.New(fault.Usage, "The context is from 0 to %d lines.", maxContext).WithHint("Read the file to see more.")
	}
	action := s.Project.Named(policy.Read, args.Path)
	only, err := newGlob(args.Glob, action.Target)
	if err != nil {
		return nil, err
	}
	return &core.Plan{Actions: []policy.Action{action}, Execute: func(ctx context.Context, p core.Permit) (core.Result, error) {
		info, err := s.Project.Stat(p, action.Target)
		if err != nil {
			return nil, notFoundError(ctx, s, p, action.Target, err)
		}
		pattern, result := grep.Compile(args.Pattern), searchResult{Matches: []match{}}
		normal, word := normalPattern(args.Pattern), longestWord(args.Pattern)
		newSearcher := func() func(string, project.Opener) fileMatches {
			one := &searcher{session: s, permit: p, matcher: pattern.Matcher(), word: word, only: only, context: args.Context}
			if normal != nil {
				one.normal = normal.Matcher()
			}
			return one.file
		}
		if info.IsDir() {
			withheld, err := project.Scan(ctx, s.Project, p, action.Target, newSearcher, result.gather)
			result.Withheld += withheld
			if err != nil {
				return nil, err
			}
			return result, nil
		}
		file := newSearcher()(action.Target, s.Project.Opener(p, action.Target))
		if file.err != nil {
			return nil, file.err
		}
		result.gather(file)
		return result, nil
	}}, nil
}

// normalPattern is the pattern for text whose accents and spaces were made normal,
// or nil if it has neither. A no-break space in it still finds only those.
func normalPattern(typed string) *grep.Pattern {
	if text.IsASCII(typed) && !strings.Contains(typed, " ") && !strings.Contains(typed, `\s`) {
		return nil
	}
	return grep.Compile(norm.NFC.String(typed))
}

// longestWord returns the longest word of a plain phrase, or nil. A file that matches contains it,
// whatever kind of spaces it uses.
func longestWord(typed string) *grep.Pattern {
	words := strings.Fields(typed)
	if len(words) == 0 || regexp.QuoteMeta(typed) != typed {
		return nil
	}
	return grep.Compile(slices.MaxFunc(words, func(a, b string) int { return len(a) - len(b) }))
}

// gather takes in one file's part, and reports whether there is room for more.
func (f *searchResult) gather(file fileMatches) bool {
	if file.tooLarge {
		f.TooLarge++
	} else if file.err != nil {
		f.Withheld++
	}
	f.Matches = append(f.Matches, file.matches...)
	if len(f.Matches) > maxMatches {
		f.Matches, f.Truncated = f.Matches[:maxMatches], true
	}
	return !f.Truncated
}
