package results

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"localagent/commands/internal/palette"
	"localagent/core/present"
	"localagent/core/text"
)

//go:embed page.css
var style string

// pageStart begins every report, and is how Publish recognises a file that it may replace.
const pageStart = "<!doctype html>\n<!-- localagent eval report -->\n"

// page is HTML in the making.
type page struct{ strings.Builder }

// add appends to the page, and escapes every string among the arguments. All text goes through it.
func (p *page) add(format string, args ...any) {
	for i, arg := range args {
		if s, isText := arg.(string); isText {
			args[i] = text.EscapeHTML(text.Escape(s))
		}
	}
	fmt.Fprintf(p, format, args...)
}

// HTML is the report as one page, with no script and nothing from outside.
func (r *Report) HTML() string {
	p := &page{}
	p.WriteString(pageStart + `<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">` +
		`<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">` +
		"\n<style>" + palette.Under(style) + "</style>\n")
	p.add("<title>%s: localagent eval</title>\n<h1>%[1]s</h1>\n<p>%s.</p><p>%s. %s, on %s.</p>\n",
		r.Name, r.heading(), r.Started.Format("2 January 2006, 15:04 MST"), r.Program, r.Machine)
	for _, note := range r.notes() {
		p.add("<p>%s</p>\n", note)
	}
	p.add("<h2>Pass rate</h2>\n<p>The lines are 95%% Wilson intervals over tasks.</p>\n")
	p.chart(r, func(s Summary) []Group {
		if len(s.Splits) < 2 {
			return []Group{{"all tasks", s.Rate}}
		}
		return append([]Group{{"all tasks", s.Rate}}, s.Splits...)
	})
	costs := r.overall()
	for i, row := range costs {
		costs[i] = slices.Delete(row, 1, 3) // the chart has the rates
	}
	p.table("Mean cost of an attempt", costs)
	if len(r.Models) > 0 && len(r.Models[0].Kinds) > 1 {
		p.add("<h2>By kind of task</h2>\n")
		p.chart(r, func(s Summary) []Group { return s.Kinds })
	}
	p.table("Failures", r.failureTable())
	p.tasks(r)
	return p.String() + "</html>\n"
}

// chart has a bar for each group. Several models stand side by side under each.
func (p *page) chart(r *Report, groups func(Summary) []Group) {
	models := r.Models
	p.add(`<div class="chart">`)
	for i := 0; len(models) > 0 && i < len(groups(models[0])); i++ {
		for m, s := range models {
			group := groups(s)[i]
			if len(models) == 1 {
				p.bar(group.Name, group.Rate)
				continue
			}
			if m == 0 {
				p.add("<b>%s</b>", group.Name)
			}
			if r.unranked(s) {
				p.add(`<span>%s</span><span class="unranked">not ranked: %s without a result</span><span>%s</span>`+"\n",
					s.Model, present.Counted(s.ServerErrors+s.Pending, "attempt"), group.count())
			} else {
				p.bar(s.Model, group.Rate)
			}
		}
	}
	p.add(`<span></span><svg aria-hidden="true">`)
	for at := 0; at <= 100; at += 25 {
		p.add(`<text x="%d%%" y="12" text-anchor="%s">%[1]d%%</text>`, at, []string{"start", "middle", "middle", "middle", "end"}[at/25])
	}
	p.add("</svg><span></span></div>\n")
}

func (p *page) bar(label string, r Rate) {
	p.add(`<span>%s</span><svg role="img" aria-label="%s">`, label, r.interval())
	for at := 0; at <= 100; at += 25 {
		p.add(`<line class="grid" x1="%d%%" x2="%[1]d%%" y1="-2" y2="24"/>`, at)
	}
	if r.Tasks == 0 {
		p.add("</svg><span>no result</span>\n")
		return
	}
	p.add(`<rect class="bar" y="2" height="18" width="%.1f%%"/><line class="interval" x1="%.1f%%" x2="%.1f%%" y1="11" y2="11"/>`,
		100*r.Rate, 100*r.Low, 100*r.High)
	for _, end := range []float64{r.Low, r.High} {
		p.add(`<line class="interval" x1="%.1f%%" x2="%.1[1]f%%" y1="6" y2="16"/>`, 100*end)
	}
	p.add(`<circle class="point" cx="%.1f%%" cy="11" r="3"/></svg><span>%s, %s</span>`+"\n", 100*r.Rate, r.count(), r.interval())
}

func (p *page) beginTable(title string, header []string) {
	p.add(`<h2>%s</h2><div class="wide"><table><thead><tr>`, title)
	for _, cell := range header {
		p.add("<th>%s</th>", cell)
	}
	p.add("</tr></thead><tbody>\n")
}

func (p *page) table(title string, rows [][]string) {
	if len(rows) < 2 {
		return
	}
	p.beginTable(title, rows[0])
	for _, row := range rows[1:] {
		p.add("<tr><th>%s</th>", row[0])
		for _, cell := range row[1:] {
			p.add("<td>%s</td>", cell)
		}
		p.add("</tr>\n")
	}
	p.add("</tbody></table></div>\n")
}

func (p *page) tasks(r *Report) {
	p.beginTable("Tasks", append([]string{"Task", "Split"}, r.Setup.Models...))
	for _, task := range r.Tasks {
		p.add("<tr><th>%s</th><th>%s</th>", task.Name, task.Split)
		for _, model := range r.Setup.Models {
			p.add("<td>")
			for _, b := range task.Attempts {
				if b.Model == model {
					p.add(`<details class="%s"><summary>%s</summary><pre>%s</pre></details>`, string(b.Status), b.verdict(),
						strings.TrimSpace(fmt.Sprintf("%s\nSteps: %d. Tokens: %d in, %d out. Seconds: %.1f.",
							b.Why, b.Steps, b.PromptTokens, b.ReplyTokens, b.Seconds)))
				}
			}
			p.add("</td>")
		}
		p.add("</tr>\n")
	}
	p.add("</tbody></table></div>\n")
}
