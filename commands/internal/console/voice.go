package console

import (
	"context"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/mask"
	"localagent/core/runstate"
	"localagent/core/settings"
	"localagent/core/text"
	"localagent/providers/choose"
)

// maxSpokenLength is how much of an answer is turned into speech at a time, in bytes, so that the start is heard soon.
const maxSpokenLength = 600

// Voice says whether the settings turn on dictation and spoken answers.
func (c *Console) Voice() (dictation, speech bool) {
	configured, _ := settings.Load(c.base.Session.Data) // a message reports broken settings
	return configured.TranscriptionProvider != "", configured.SpeechProvider != ""
}

// Transcribe only returns what was said. Sending it is the person's own next step, and it answers no question.
func (c *Console) Transcribe(ctx context.Context, audio []byte) (string, error) {
	return choose.Chooser{}.Transcribe(ctx, c.voiceSession(c.listening), audio)
}

// Speak returns one part of an answer as audio, and whether another follows.
func (c *Console) Speak(ctx context.Context, answer string, part int) (audio []byte, more bool, err error) {
	parts := spokenParts(answer, c.base.Session.Mask)
	if part < 0 || part >= len(parts) {
		return nil, false, fault.New(fault.NotFound, "There is nothing to read aloud.").WithHint("The run gave no such answer.")
	}
	audio, err = choose.Chooser{}.Speak(ctx, c.voiceSession(c.speaking), parts[part])
	return audio, part+1 < len(parts), err
}

// voiceSession is in no conversation, so what is allowed for it allows nothing to a model's run.
func (c *Console) voiceSession(run *runstate.Run) *core.Session {
	s := *c.base.Session
	s.Run, s.Confirmer, s.Observe = run, asker{console: c}, nil
	return &s
}

// spokenParts splits an answer's prose, at the end of a sentence where there is one. Code is named, and not read.
// Secrets are masked first, since one that is split or has lost a mark is no longer recognised.
func spokenParts(answer string, secrets *mask.Masker) (parts []string) {
	var words []string
	for _, block := range Blocks(secrets.Text(answer)) {
		if block.Code {
			block.Text = "Some code is left out here."
		}
		words = append(words, strings.Fields(strings.NewReplacer("`", "", "**", "").Replace(block.Text))...)
	}
	for rest := strings.Join(words, " "); rest != ""; {
		part := text.Head(rest, maxSpokenLength)
		for _, mark := range []string{". ", "。", " "} {
			if at := strings.LastIndex(part, mark); len(part) < len(rest) && at > 0 {
				part = part[:at+len(mark)]
				break
			}
		}
		parts, rest = append(parts, strings.TrimSpace(part)), strings.TrimSpace(rest[len(part):])
	}
	return parts
}
