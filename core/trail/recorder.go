package trail

import (
	"cmp"
	"encoding/json"
	"sync"
	"sync/atomic"

	"localagent/core"
	"localagent/core/model"
	"localagent/core/store"
)

// Recorder writes the trail of one agent or workflow. A nil Recorder writes nothing.
type Recorder struct {
	session  *core.Session
	file     *appender
	part     int
	workflow bool
	// request is the id of the latest request to the model.
	request atomic.Int64
	// calls maps each *core.Call that has not finished to its *openCall.
	calls sync.Map
}

// Begin starts a trail, and returns the session whose work goes into it. An agent
// that another delegates to writes into that one's file. The caller calls End.
func Begin(s *core.Session, opening Opening) (*core.Session, *Recorder) {
	opening.Run = cmp.Or(opening.Run, s.RunID())
	if opening.Run == "" {
		return s, nil
	}
	s.Mask.Expire() // a chat may have waited for its task while a secret changed
	r, parent := &Recorder{session: s, workflow: opening.Workflow != ""}, Of(s)
	opening.Task, opening.Model, opening.Origin = r.text(opening.Task), r.text(opening.Model), s.Origin
	opening.Agent = s.Agent
	var err error
	if parent != nil && !parent.workflow {
		r.file, r.part = parent.file, parent.file.next(&parent.file.parts)
		parent.add(entry{Type: typeAgent, ID: r.part, Opening: &opening})
	} else {
		err = r.startFile(parent, opening)
	}
	if err != nil {
		r.file.close()
		s.Notice("This run leaves no trail for history explain: %v", err)
		return s, nil
	}
	followed := *s
	followed.Tracer = r
	return &followed, r
}

func (r *Recorder) startFile(parent *Recorder, opening Opening) (err error) {
	s := r.session
	r.file, err = newAppender(s.Data, fileName(s, opening.Run, cmp.Or(opening.Conversation, ofWorkflow)))
	if err != nil {
		return err
	}
	// The task stays out of a workflow's file, so that it goes with its conversation.
	parent.add(entry{Type: typeAgent, Opening: &Opening{Conversation: opening.Conversation}})
	return r.file.add(entry{Type: typeStart, Version: store.Version, At: s.Now().UTC(), Opening: &opening, Text: opening.Reopened})
}

// Of returns the recorder that follows a session, if one does.
func Of(s *core.Session) *Recorder {
	r, _ := s.Tracer.(*Recorder)
	return r
}

func (r *Recorder) add(e entry) {
	if r != nil {
		e.At, e.Part = r.session.Now().UTC(), r.part
		_ = r.file.add(e) // a full disk is reported by the audit log, which matters more
	}
}

// Reply adds what the model said, and what that cost, to the latest request.
func (r *Recorder) Reply(name, text string, usage model.Usage) {
	if r != nil {
		r.add(entry{
			Type: typeReply, ID: int(r.request.Load()), Name: r.text(name), Text: r.text(text),
			PromptTokens: usage.PromptTokens, ReplyTokens: usage.ReplyTokens,
		})
	}
}

// Messages adds what the person sent while the run was under way, as the model is given it.
func (r *Recorder) Messages(messages []string) {
	for i := 0; r != nil && i < len(messages); i++ {
		r.add(entry{Type: typeMessage, Text: r.text(messages[i])})
	}
}

// Skipped notes a model's call that never reached the pipeline, and what it was told.
func (r *Recorder) Skipped(call model.Call, told string) {
	if r != nil {
		r.add(entry{
			Type: typeCall, ID: r.file.next(&r.file.ids), Name: r.text(call.Name), By: string(core.FromModel),
			Args: r.json([]byte(call.Arguments), r.text), Status: Skipped, Text: r.text(told),
		})
	}
}

// End closes the trail. The receipt may be nil, and an empty status stands for the failure's code.
func (r *Recorder) End(status, answer string, receipt any, err error) {
	if r == nil {
		return
	}
	e := entry{Type: typeEnd, Status: status, Text: r.text(answer), Error: r.failure(err)}
	if err != nil {
		e.Status = cmp.Or(status, string(e.Error.Code))
	}
	// A sub-agent shares its run, so its receipt would claim what its parent did.
	if raw, err := json.Marshal(receipt); receipt != nil && err == nil && r.part == 0 {
		e.Receipt = r.json(raw, r.session.Mask.Text)
	}
	r.add(e)
	r.Close()
}

// Close releases the trail's file. Defer it, so that a run that panics before End shows as interrupted and not as running.
func (r *Recorder) Close() {
	if r != nil && r.part == 0 {
		r.file.close()
	}
}
