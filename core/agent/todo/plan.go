package todo

import "strings"

// Plan is the answer of `plan`, taken apart.
type Plan struct {
	Steps []string `json:"steps"`
	Files []string `json:"files"`
	Risks []string `json:"risks"`
}

// ParsePlan reads the three lists however a model marks their headings. List
// items before any heading are steps.
func ParsePlan(answer string) *Plan {
	plan := &Plan{[]string{}, []string{}, []string{}}
	lists := map[string]*[]string{"steps": &plan.Steps, "files": &plan.Files, "risks": &plan.Risks}
	current := &plan.Steps
	for line := range strings.Lines(answer) {
		heading, rest, _ := strings.Cut(line, ":")
		item, listed := listItem(strings.TrimSpace(line))
		if list, ok := lists[strings.ToLower(strings.Trim(heading, "#*_ \n"))]; ok {
			current, item = list, strings.Trim(rest, "*_ \n")
		} else if !listed {
			continue
		}
		if current == &plan.Files {
			item = fileIn(item)
		}
		if item != "" {
			*current = append(*current, item)
		}
	}
	return plan
}

func listItem(line string) (item string, listed bool) {
	mark, item, _ := strings.Cut(line, " ")
	number := strings.TrimRight(mark, ".)")
	listed = mark == "-" || mark == "*" || mark == "•" || number != mark && number != "" && strings.Trim(number, "0123456789") == ""
	return strings.TrimSpace(item), listed
}

// fileIn drops the remark that often follows a file's name.
func fileIn(item string) string {
	for _, separator := range []string{": ", " - ", " – ", " — ", " ("} {
		item, _, _ = strings.Cut(item, separator)
	}
	return strings.Trim(item, "`* ")
}
