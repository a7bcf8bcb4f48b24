package agent

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/agent/autoprofile"
	"localagent/core/agent/backend"
	"localagent/core/agent/briefing"
	"localagent/core/agent/budget"
	"localagent/core/agent/citation"
	"localagent/core/agent/delegation"
	"localagent/core/agent/dialect"
	"localagent/core/agent/guard"
	"localagent/core/agent/internal/prompts"
	"localagent/core/agent/receipt"
	"localagent/core/agent/repair"
	"localagent/core/agent/retrieval"
	"localagent/core/agent/steering"
	"localagent/core/agent/todo"
	"localagent/core/agent/toolset"
	"localagent/core/agent/window"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/model"
	"localagent/core/profile"
	"localagent/core/seen"
	"localagent/policy"
)

// turn puts the parts of one run together, and takes stock after it.
type turn struct {
	agent   *Agent
	task    Task
	started time.Time
	clocks  []func() time.Duration
	// role is the agent's own profile, unless another was picked for this turn.
	role   *profile.Profile
	picked *receipt.Picked

	model     *backend.Caller
	tally     receipt.Tally
	briefing  briefing.Briefing
	files     *retrieval.Files
	todo      todo.Keeper
	delegator delegation.Delegator
	search    repair.Search
	// given are the files that came with the task.
	given []retrieval.Shown
	// images wait for the message that they go with.
	images []model.Image
}

func newTurn(a *Agent, s *core.Session, conversation *history.Conversation, task Task) *turn {
	conversation.Seen = cmp.Or(conversation.Seen, &seen.Files{})
	person := *s
	if task.Plan {
		person.Narrowing = append([]policy.Layer{profile.ReadOnly()}, s.Narrowing...)
	}
	return &turn{
		agent: a, task: task, started: time.Now(), role: a.Profile, model: a.caller(&person, conversation), tally: receipt.NewTally(s),
	}
}

// begin gets everything ready for the first request. The context that it returns ends at the time limit.
func (t *turn) begin(ctx context.Context) (context.Context, *loop, error) {
	ctx = t.startClock(ctx)
	t.citations().Inherit()
	if t.agent.Auto {
		if err := t.chooseProfile(ctx); err != nil {
			return nil, nil, err
		}
		// The profile that was picked may allow less time.
		ctx = t.startClock(ctx)
	}
	if err := t.model.Connect(ctx); err != nil {
		return nil, nil, err
	}
	s := t.modelSession()
	tools := t.tools(s)
	t.files = retrieval.New(s, &t.model.Window)
	guide := steering.New(steering.Run{
		Session: s, Model: t.model, Tools: tools, Files: t.files, Briefing: &t.briefing, Tally: t.tally,
		Task: steering.Task{Text: t.task.Text, Files: t.task.Files, Lines: t.task.Lines, Verify: t.task.Verify, Plan: t.task.Plan},
	})
	l := &loop{
		session: s, model: t.model, tools: tools, guide: guide, briefing: &t.briefing, tally: t.tally, guards: guard.New(),
		inbox: t.inbox(ctx, s, tools), images: t.takeImages, check: verification{command: t.task.Verify},
	}
	t.instruct(ctx, s, tools)
	opening, err := t.opening(ctx, s, tools, guide)
	if err != nil {
		return nil, nil, err
	}
	t.prepareSearch(s)
	l.search, l.repairs = &t.search, t.task.Attempts > 0 || t.task.Verify != "" && t.model.Small
	c := t.model.Conversation
	c.BeginTurn(s)
	l.say(model.Message{Role: model.User, Content: opening, Images: t.takeImages()})
	c.LoadImages(s)
	title, _, _ := strings.Cut(t.briefing.Task, "\n")
	c.Title, c.Model, c.Runs = cmp.Or(c.Title, fmt.Sprintf("%.80s", title)), t.model.Client.Model, slices.Compact(append(c.Runs, s.RunID()))
	t.saveForSandbox()
	return ctx, l, nil
}

func (t *turn) startClock(ctx context.Context) context.Context {
	ctx, timed, stop := budget.WithTimeLimit(ctx, t.model.Session, t.model.Budget.Limits.Duration())
	t.model.Session, t.clocks = timed, append(t.clocks, stop)
	return ctx
}

func (t *turn) stopClocks() {
	for _, stop := range t.clocks {
		stop()
	}
}

func (t *turn) profiles() []*profile.Profile {
	return slices.Compact([]*profile.Profile{t.agent.Profile, t.role})
}

func (t *turn) citations() citation.Checker {
	return citation.Checker{Session: t.model.Session, Conversation: t.model.Conversation, Profiles: t.profiles()}
}

// chooseProfile adds a profile of the model's choice. The turn stays under the usual one too, and on its server.
func (t *turn) chooseProfile(ctx context.Context) (err error) {
	if err := t.model.Connect(ctx); err != nil {
		return err
	}
	t.role, t.picked, err = autoprofile.Choose(ctx, t.model, t.agent.Profile, t.task.Text)
	if err != nil || t.role == t.agent.Profile {
		return err
	}
	t.model.Session = t.role.Narrow(t.role.Bounded(t.model.Session))
	t.model.Budget.Limits = t.model.Budget.Limits.Within(t.role.Limits)
	if t.role.Model != "" && !t.agent.KeepsModel {
		t.agent = t.agent.withModel(t.role.Model)
		t.model.Model = &t.agent.Model
	}
	return nil
}

// modelSession has the model's authority, and this turn's own to-do list and sub-agents.
func (t *turn) modelSession() *core.Session {
	person, conversation := t.model.Session, t.model.Conversation
	t.todo = todo.Keeper{Session: person, Conversation: conversation}
	t.delegator = delegation.Delegator{
		Session: person, Conversation: conversation, Budget: t.model.Budget, LongestTask: MaxTask, Open: t.agent.openWorker,
	}
	s := person.As(core.FromModel)
	s.Seen, s.Registry = conversation.Seen, slices.Clone(s.Registry)
	for i := range s.Registry {
		switch s.Registry[i].Name {
		case todo.Tool:
			s.Registry[i] = todo.Operation(&t.todo)
		case delegation.Tool:
			s.Registry[i] = delegation.Operation(&t.delegator)
		}
	}
	return s
}

// tools adds those that the task asks for. They stay for the conversation, so that the cached prefix holds.
func (t *turn) tools(s *core.Session) *toolset.Set {
	c := t.model.Conversation
	tools := toolset.New(s, &t.model.Window, c)
	// A model that is held to a schema pays for every choice, as a small one does.
	lean := t.model.Small || t.model.Dialect == dialect.JSON
	if lean {
		tools.DropAdvanced()
	}
	if t.model.Bare {
		tools.OfferAll()
	} else {
		tools.Index()
	}
	for _, name := range []string{toolset.Delete, toolset.Move} {
		if !lean && !tools.Reaches(name) {
			tools.Add(name)
		}
	}
	// A small model gets this one only once it has said that a task asks for it.
	if _, known := tools.Find(toolset.Suggest); !known && s.Agent == "" && !t.model.Bare && (!t.model.Small || c.Suggests) {
		tools.Add(toolset.Suggest)
	}
	if t.task.Todo || len(c.Todo) > 0 {
		added := tools.Add(todo.Tool)
		if t.task.Todo && !added {
			s.Notice("There is no to-do list, since the profile or the policy leaves out the tool %s.", todo.Tool)
		}
	}
	return tools
}

func (t *turn) instruct(ctx context.Context, s *core.Session, tools *toolset.Set) {
	var ofProfiles, delegates string
	for _, p := range t.profiles() {
		if p != nil && p.Instructions != "" {
			ofProfiles += "\n\n" + p.Instructions
		}
	}
	if tools.Reaches(delegation.Tool) {
		delegates = delegation.Instructions(s, t.model.Window.IndexRoom())
	}
	t.briefing.Instruct(ctx, s, t.model.Model, t.task.Plan, ofProfiles, delegates)
}

// opening is the task's message: files, notes and open steps, and then the task itself.
func (t *turn) opening(ctx context.Context, s *core.Session, tools *toolset.Set, guide *steering.Steering) (string, error) {
	var parts []string
	if !t.model.Bare {
		t.briefing.Survey(ctx, t.files, t.model, tools, t.task.Text)
	}
	if t.briefing.Map != "" {
		parts = append(parts, t.briefing.Map)
	}
	parts = append(parts, briefing.Whereabouts(s, t.model.Conversation)...)
	attached, err := t.attach(ctx, t.task)
	if err != nil {
		return "", err
	}
	t.given = slices.Clone(t.files.Shown)
	attached, err = guide.Begin(ctx, attached)
	if err != nil {
		return "", err
	}
	parts = append(parts, attached...)
	parts = append(parts, t.briefing.FolderNotes(ctx, s, t.model, slices.Collect(maps.Keys(t.files.Attached)))...)
	t.briefing.Task = s.Mask.Text(t.task.Text)
	if window.Tokens(t.briefing.Task) > t.model.Window.Size {
		return "", t.model.Window.TaskTooLong()
	}
	input := prompts.Piped(s.Mask.Text(t.task.Input))
	if size := window.Tokens(input); t.task.Input != "" && size > t.model.Window.Room()*3/4 {
		return "", fault.New(fault.TooLarge, "The piped text is about %d tokens, too much for the model's context of %d.", size, t.model.Window.Size).
			WithHint("Pipe less, or raise --context.")
	}
	parts = append(parts, t.briefing.RecallNotes(ctx, t.model)...)
	if tools.Offers(todo.Tool) {
		parts = append(parts, t.todo.Resume(t.task.Plan)...)
	}
	if s.Sandbox.IsOpen() {
		parts = append(parts, t.sandboxOpening(tools)...)
	}
	parts = append(parts, t.shared(s)...)
	if t.task.Input != "" {
		parts = append(parts, input)
	}
	if schema := t.task.OutputSchema; schema != nil {
		parts = append(parts, prompts.Get("schema.md", "schema", string(schema.JSON)))
	}
	if len(parts) == 0 {
		return t.briefing.Task, nil
	}
	return strings.Join(append(parts, "Task: "+t.briefing.Task), "\n\n"), nil
}

func (t *turn) outcome(answer string, err error) *Outcome {
	m, spent := t.model, t.model.Budget.Spent
	r := receipt.New(m.Session, t.task.Verify)
	r.Provider, r.Model, r.ToolMode, r.Context = m.Client.Label, m.Client.Model, string(m.Dialect), m.Window.Size
	r.Steps, r.PromptTokens, r.ReplyTokens = spent.Steps, spent.PromptTokens, spent.ReplyTokens
	r.Attempts, r.CachedTokens = t.search.Tried, spent.CachedTokens
	r.Notes, r.Agents, r.Auto = append(r.Notes, t.briefing.Notes...), t.delegator.Done, t.picked
	r.Ended, r.Seconds = "answered", time.Since(t.started).Round(time.Millisecond).Seconds()
	if err != nil {
		r.Ended = string(fault.From(err).Code)
	}
	if t.todo.Shown {
		r.Todo = m.Conversation.Todo
	}
	if spent.Generating > 0 {
		r.TokensPerSecond = math.Round(10*float64(spent.ReplyTokens)/spent.Generating.Seconds()) / 10
	}
	answer = m.Session.Mask.Text(answer)
	outcome := &Outcome{Changes: []string{}, Run: r.Run, Conversation: m.Conversation.ID, Spent: spent}
	for _, change := range r.Changes {
		if change.Status != "rejected" {
			outcome.Changes = append(outcome.Changes, change.ID)
		}
	}
	if t.task.Plan {
		outcome.Plan = todo.ParsePlan(answer)
	}
	outcome.Answer = t.citations().Check(answer, &r, t.files.Text)
	outcome.Receipt = r
	return outcome
}

// save adds the turn to its conversation, and stores that.
func (t *turn) save(ctx context.Context, r receipt.Receipt) {
	s, c := t.model.Session, t.model.Conversation
	summary := history.Turn{Run: r.Run, Task: t.briefing.Task, Ended: r.Ended, Changed: t.tally.Edits() > 0, Commands: r.Commands}
	for _, name := range t.task.Files {
		summary.Files = append(summary.Files, s.Project.Action(policy.Read, name).Target)
	}
	if t.task.Plan {
		summary.Profile = "planner"
	} else if t.role != nil {
		summary.Profile = t.role.Name
	}
	c.Edited, c.Turns = c.Edited || summary.Changed, append(c.Turns, summary)
	t.briefing.DropForgottenNotes(ctx, t.model)
	if err := c.Save(s); err != nil {
		s.Notice("The conversation was not stored: %v", err)
	}
}
