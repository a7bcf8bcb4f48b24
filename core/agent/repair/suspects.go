package repair

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"localagent/core/agent/internal/words"
	"localagent/core/agent/retrieval"
	"localagent/core/outline"
	"localagent/core/rank"
)

// suspectsIn lists the place's lines that do something, from 0, the likeliest first. A model of this
// size seldom finds the wrong line, but often mends one that it is pointed at.
func suspectsIn(p *place, b brief) (suspects []int) {
	decides := regexp.MustCompile(`[=!<>]=|\s[<>+*/%-]=?\s|&&|\|\||![\w(]|\b(if|elif|while|for|and|or|not|[Tt]rue|[Ff]alse|min|max|\d+)\b`)
	lines := p.lines()
	evidence, weights := evidenceIn(p, b), make([]float64, len(lines))
	offset := len(strings.Join(p.source.Lines[:p.Start-1], "\n")) + min(p.Start-1, 1)
	for i, line := range lines {
		word := offset + strings.IndexFunc(line, words.InName)
		isCode := word >= offset && !p.source.InComment(word) && (!p.source.InString(word) || strings.ContainsAny(line, ":=("))
		isSignature := slices.ContainsFunc(p.source.Definitions, func(d outline.Definition) bool {
			return d.Line == p.Start+i && d.End > d.Line
		})
		offset += len(line) + 1
		if !isCode || isSignature || strings.Trim(line, " \t{}:") == "else" {
			continue
		}
		suspects, weights[i] = append(suspects, i), []float64{0, 1, 1.4, 1.6}[len(decides.FindAllString(line, 3))]
		// A fault lies at what shows it, or a little before.
		const reach, fading = 6, 0.8
		nearest, share := 0.0, 1.0
		for _, e := range evidence[i:min(i+reach, len(lines))] {
			nearest, share = max(nearest, e*share), share*fading
		}
		weights[i] += 2 * nearest
	}
	slices.SortStableFunc(suspects, func(a, b int) int { return cmp.Compare(weights[b], weights[a]) })
	return suspects
}

// evidenceIn gives each line from 0 to 1: by whether a trace names it, or how much it shares with the failure and its test.
func evidenceIn(p *place, b brief) []float64 {
	var splitter rank.Splitter
	termsOf := func(text string) (terms []string) {
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !words.InName(r) }) {
			terms = append(terms, splitter.Query(word)...)
		}
		return slices.Compact(slices.Sorted(slices.Values(terms)))
	}
	wanted, inLine, having := termsOf(b.failure.Gist+"\n"+b.shown), [][]string{}, map[string]int{}
	for _, line := range p.lines() {
		terms := slices.DeleteFunc(termsOf(line), func(term string) bool { return !slices.Contains(wanted, term) })
		for _, term := range terms {
			having[term]++
		}
		inLine = append(inLine, terms)
	}
	evidence := make([]float64, len(inLine))
	for i, terms := range inLine {
		for _, term := range terms {
			evidence[i] += 1 / float64(having[term])
		}
		const enough = 3
		evidence[i] = min(evidence[i]/enough, 1)
	}
	for _, line := range retrieval.LinesBlamed(b.failure.Failure, path.Base(p.source.Path)) {
		if p.Start <= line && line <= p.End {
			evidence[line-p.Start] = 1
		}
	}
	return evidence
}
