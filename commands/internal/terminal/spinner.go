package terminal

import (
	"fmt"
	"time"

	"localagent/core/text"
)

const eraseLine = "\r\x1b[K"

// spinner shows that a model is being waited for, and for how long.
type spinner struct{ quit, done chan struct{} }

func spin(w *Writer, model string) *spinner {
	if w.screen == nil {
		return nil
	}
	s := &spinner{make(chan struct{}), make(chan struct{})}
	// ASCII frames, since the classic Windows console has no Braille glyphs.
	const frames = `|/-\`
	label := fmt.Sprintf("Waiting for %.*s", max(w.Width()-60, 10), text.EscapeLine(model))
	go func() {
		defer close(s.done)
		ticker, start := time.NewTicker(150*time.Millisecond), time.Now()
		defer ticker.Stop()
		for frame := 0; ; frame++ {
			select {
			case <-ticker.C:
				w.screen.setActivity(fmt.Sprintf("%c %s (%s)", frames[frame%len(frames)], label, time.Since(start).Truncate(time.Second)))
			case <-s.quit:
				if frame > 0 {
					w.screen.setActivity("")
				}
				return
			}
		}
	}()
	return s
}

func (s *spinner) stop() {
	if s != nil {
		close(s.quit)
		<-s.done
	}
}
