package trail

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/store"
)

// Stored is a run that has a trail.
type Stored struct {
	ID      string
	updated time.Time
	// parts are conversations, and ofWorkflow.
	parts []string
}

// Runs lists the project's runs whose id starts with prefix, the one last active first.
func Runs(s *core.Session, prefix string) ([]*Stored, error) {
	entries, err := s.Data.List(Folder(s))
	var runs []*Stored
	for _, entry := range entries {
		id, part, ok := parseName(entry.Name())
		if !ok || !strings.HasPrefix(id, strings.ToLower(prefix)) {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			continue
		}
		// The folder is listed by name, so a run's files come together.
		if len(runs) == 0 || runs[len(runs)-1].ID != id {
			runs = append(runs, &Stored{ID: id})
		}
		run := runs[len(runs)-1]
		run.parts = append(run.parts, part)
		if info.ModTime().After(run.updated) {
			run.updated = info.ModTime()
		}
	}
	slices.SortStableFunc(runs, func(a, b *Stored) int { return b.updated.Compare(a.updated) })
	return runs, err
}

// Find returns a run by the start of its id. The empty one, or "latest", is the
// latest, and a conversation's id means its latest run.
func Find(s *core.Session, id string) (*Stored, error) {
	prefix, conversation := strings.ToLower(strings.TrimSpace(id)), ""
	if prefix == "latest" {
		prefix = ""
	} else if strings.HasPrefix(prefix, "c") {
		prefix, conversation = "", prefix
	}
	runs, err := Runs(s, prefix)
	if err != nil {
		return nil, err
	}
	runs = slices.DeleteFunc(runs, func(run *Stored) bool {
		return !slices.ContainsFunc(run.parts, func(part string) bool { return strings.HasPrefix(part, conversation) })
	})
	switch {
	case len(runs) == 0 && prefix+conversation == "":
		return nil, fault.New(fault.NotFound, "This project has no run yet.").WithHint(`Start one with: localagent run "TASK"`)
	case len(runs) == 0:
		return nil, fault.New(fault.NotFound, "This project has no run %.40q.", id).WithHint("See them with: localagent history runs")
	case len(runs) > 1 && prefix != "":
		return nil, fault.New(fault.Usage, "%d runs start with %q.", len(runs), id).WithHint("Give more of the id.")
	}
	return runs[0], nil
}

// Read tells the run's story as far as it has come.
func (r *Stored) Read(s *core.Session) (story *Story, err error) {
	parts := map[string]*Story{}
	for _, part := range r.parts {
		parts[part], err = readPart(s, fileName(s, r.ID, part))
		if err != nil {
			return nil, err
		}
	}
	story = parts[ofWorkflow]
	switch {
	case story != nil:
		for _, item := range story.Items {
			if item.Agent != nil && item.Agent.Conversation != ofWorkflow && parts[item.Agent.Conversation] != nil {
				item.Agent = parts[item.Agent.Conversation]
				story.Seconds = max(story.Seconds, between(story.Started, item.Agent.Started)+item.Agent.Seconds)
			}
		}
	case len(parts) == 1:
		story = parts[r.parts[0]]
	default:
		story = gather(parts)
	}
	story.Run = r.ID
	story.total()
	return story, nil
}

// gather joins the agents of a workflow whose own trail is gone.
func gather(parts map[string]*Story) *Story {
	var items []*Item
	for _, part := range parts {
		items = append(items, &Item{Kind: KindAgent, At: part.Started, Agent: part})
	}
	slices.SortFunc(items, func(a, b *Item) int { return a.At.Compare(b.At) })
	first, last := items[0].Agent, items[len(items)-1].Agent
	return &Story{
		Opening: first.Opening, Started: first.Started,
		Seconds: between(first.Started, last.Started) + last.Seconds, Status: last.Status, Items: items,
	}
}

func readPart(s *core.Session, name string) (*Story, error) {
	read := func() (*Story, error) {
		lines, err := store.ReadLimited(s.Data.Path(name), 16*maxTrailBytes)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fault.New(fault.NotFound, "The run has just been deleted.").WithHint("See the others with: localagent history runs")
		} else if err != nil {
			return nil, err
		}
		return parseStory(s.Data.Path(name), lines)
	}
	story, err := read()
	if err == nil && Live(story.Status) && isBeingWritten(s.Data, name) {
		return story, nil
	}
	// It may have ended between the reading and the look at its lock.
	if err == nil && Live(story.Status) {
		story, err = read()
	}
	if err == nil {
		story.interrupt()
	}
	return story, err
}
