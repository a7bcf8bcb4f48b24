package terminal

import (
	"fmt"
	"strings"

	"localagent/core"
	"localagent/core/text"
)

// bar redraws a download's progress. Without a terminal each stage gets one line.
func (p *Progress) bar(event core.Event) {
	w := p.Streams.Err
	if event.Text != p.stage {
		p.settle()
		p.stage = event.Text
		if !w.controls || event.Total <= 0 {
			w.Line(Plain, event.Text)
		}
	}
	if !w.controls || event.Total <= 0 {
		return
	}
	const width = 24
	done := min(max(event.Done, 0), event.Total)
	filled := int(float64(done) / float64(event.Total) * width)
	w.raw(fmt.Sprintf("%s%.24s [%s%s] %3.0f%% of %d MB", eraseLine, text.EscapeLine(event.Text),
		strings.Repeat("#", filled), strings.Repeat(" ", width-filled), 100*float64(done)/float64(event.Total), event.Total/1e6))
	w.midLine = true
}
