package workflows

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"localagent/core"
	"localagent/core/fault"
)

// output is what a step gave. text is passed on; whole is what expect looks at.
type output struct{ text, whole string }

// outputOf takes a file's text without line numbers, a passing command's output,
// and of a failing one the part that says why.
func outputOf(result core.Result, err error) output {
	if result == nil || err != nil && !fault.Is(err, fault.CommandFailed, fault.Limit) {
		return output{}
	}
	text := result.Text()
	switch worded := result.(type) {
	case core.PlainResult:
		text = worded.Plain()
	case core.ModelResult:
		text = worded.ForModel()
	}
	printed := ""
	if ran, ok := result.(core.OutputResult); ok {
		printed = ran.Printed()
	}
	if err == nil {
		text = cmp.Or(printed, text)
	}
	return output{text, cmp.Or(printed, text)}
}

// check turns how a try went into how the step went.
func (e expectation) check(got output, err error, value func(string) string) error {
	unmet := func(format string, args ...any) error {
		return fault.New(fault.Failed, format, args...).WithHint("See its output with: localagent workflow show")
	}
	switch {
	case e.Fails && err == nil:
		return unmet("The command passed, and was expected to fail.")
	case err != nil && (!e.Fails || !fault.Is(err, fault.CommandFailed)):
		return err
	}
	whole, contains, lacks := strings.ReplaceAll(got.whole, "\r\n", "\n"), fill(e.Contains, value), fill(e.Lacks, value)
	switch matched, _ := regexp.MatchString("(?m)"+e.Matches, whole); {
	case !strings.Contains(whole, contains):
		return unmet("The output lacks %.200q.", contains)
	case lacks != "" && strings.Contains(whole, lacks):
		return unmet("The output has %.200q.", lacks)
	case !matched:
		return unmet("The output does not match %.200q.", e.Matches)
	}
	return nil
}

// truncateMiddle keeps the start and the end of a long output.
func truncateMiddle(text string) (_ string, truncated bool) {
	if len(text) <= maxValue {
		return text, false
	}
	const kept = maxValue/2 - 32
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[%d bytes were cut here.]\n%s",
		text[:kept], len(text)-2*kept, text[len(text)-kept:]), ""), true
}

// masked is an error as it may be stored.
func masked(s *core.Session, err error) *fault.Error {
	cause := fault.From(err)
	message, _ := truncateMiddle(s.Mask.Text(cause.Message))
	return fault.New(cause.Code, "%s", message).WithHint("%s", s.Mask.Text(cause.Hint))
}
