// Package history stores each project's conversations. What it is given is
// already masked; it never sends anything to a model.
package history

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/checklist"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/seen"
	"localagent/core/store"
	"localagent/core/trail"
)

// Conversation is the turns of a chat or a run, without the system message.
type Conversation struct {
	Version int       `json:"version"`
	ID      string    `json:"id"`
	Title   string    `json:"title"`
	Started time.Time `json:"started"`
	Updated time.Time `json:"updated"`
	Model   string    `json:"model"`
	// Runs are the ids of its turns' runs, oldest first.
	Runs []string `json:"runs"`
	// Turns say what each run that reached the model was asked, and how it went.
	Turns []Turn `json:"turns,omitempty"`
	// Marks are where its turns began.
	Marks []Mark `json:"marks,omitempty"`
	// Edited is set once any turn has changed a file.
	Edited bool `json:"edited,omitempty"`
	// Tainted is set once any turn has read web or MCP content, which later turns still see.
	Tainted bool `json:"tainted,omitempty"`
	// Suggests is set once the model has been offered the tool that suggests notes.
	Suggests bool `json:"suggests,omitempty"`
	// Loaded names the tools that the model has taken from the index.
	Loaded []string `json:"loaded,omitempty"`
	// Todo is the model's to-do list.
	Todo checklist.List `json:"todo,omitempty"`
	// Seen is what the model has been shown of the project's files.
	Seen *seen.Files `json:"seen,omitempty"`
	// Agent is set in a sub-agent's conversation, as core.Session.Agent is.
	Agent string `json:"agent,omitempty"`
	// FromPeer is set when another agent, and not the person, began it.
	FromPeer bool `json:"from_peer,omitempty"`
	// Delegated are the ids of the conversations that it handed work to.
	Delegated []string `json:"delegated,omitempty"`
	// Messages is everything that was said. Working, once there has been a
	// compaction, is the shorter form that the model sees.
	Messages []model.Message `json:"messages"`
	Working  []model.Message `json:"working,omitempty"`
}

// Turn records enough of a run to save it as a workflow.
type Turn struct {
	Run     string `json:"run"`
	Task    string `json:"task"`
	Profile string `json:"profile,omitempty"`
	// Ended and Changed are the receipt's.
	Ended    string                `json:"ended"`
	Changed  bool                  `json:"changed,omitempty"`
	Files    []string              `json:"files,omitempty"`
	Commands []effects.CommandNote `json:"commands,omitempty"`
}

// New starts a conversation, without storing it.
func New(now time.Time) *Conversation {
	return &Conversation{Version: store.Version, ID: "c" + store.NewID(4), Started: now.UTC()}
}

// Context is what the model sees.
func (c *Conversation) Context() []model.Message {
	if c.Working != nil {
		return c.Working
	}
	return c.Messages
}

// Unanswered are the messages in the model's context since it last replied.
func (c *Conversation) Unanswered() []model.Message {
	messages := c.Context()
	first := len(messages)
	for first > 0 && messages[first-1].Role != model.Assistant {
		first--
	}
	return messages[first:]
}

// Add appends messages.
func (c *Conversation) Add(messages ...model.Message) {
	c.Messages = append(c.Messages, messages...)
	if c.Working != nil {
		c.Working = append(c.Working, messages...)
	}
}

// CloseTurn ends a turn that the model did not, since some chat templates refuse a
// user's message that does not follow the assistant's.
func (c *Conversation) CloseTurn() {
	if seen := c.Context(); len(seen) > 0 && seen[len(seen)-1].Role != model.Assistant {
		c.Add(model.Message{Role: model.Assistant, Content: "(interrupted)", Harness: true})
	}
}

// Delegate starts a sub-agent's conversation, whose id is c's with a dot and a number. It is stored in
// c's RelatedFolder, so it is never listed and never counts as the latest.
func (c *Conversation) Delegate(agent string, now time.Time) *Conversation {
	child := New(now)
	child.ID, child.Agent = c.ID+"."+strconv.Itoa(len(c.Delegated)+1), agent
	c.Delegated = append(c.Delegated, child.ID)
	return child
}

func fileOf(s *core.Session, id string) string {
	if _, number, delegated := strings.Cut(id, "."); delegated {
		return RelatedFolder(s, id) + "/agents/" + number + ".json"
	}
	return s.Project.Stored("history/" + id + ".json")
}

// Save stores the conversation, without waiting for the disk.
func (c *Conversation) Save(s *core.Session) error {
	c.Updated = s.Now().UTC()
	raw, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return s.Data.WriteUnsynced(fileOf(s, c.ID), append(raw, '\n'))
}

// IDs lists the project's conversations, the one last used first.
func IDs(s *core.Session) ([]string, error) { return idsStarting(s, "") }

func idsStarting(s *core.Session, prefix string) ([]string, error) {
	entries, err := s.Data.List(s.Project.Stored("history"))
	var ids []string
	used := map[string]time.Time{}
	for _, entry := range entries {
		id, isConversation := strings.CutSuffix(entry.Name(), ".json")
		if !isConversation || !strings.HasPrefix(id, prefix) {
			continue
		}
		if info, err := entry.Info(); err == nil {
			ids, used[id] = append(ids, id), info.ModTime()
		}
	}
	slices.SortStableFunc(ids, func(a, b string) int { return used[b].Compare(used[a]) })
	return ids, err
}

// Resolve finds a conversation by the start of its id. The empty one is the latest, but never a
// peer's: the person would go on, with their authority, from words that they have not seen.
func Resolve(s *core.Session, prefix string) (string, error) {
	if start, number, _ := strings.Cut(prefix, "."); start != "" && number != "" && strings.Trim(number, "0123456789.") == "" {
		if id, err := Resolve(s, start); err != nil || s.Data.Exists(fileOf(s, id+"."+number)) {
			return id + "." + number, err
		}
	}
	ids, err := idsStarting(s, strings.ToLower(prefix))
	if err != nil {
		return "", err
	}
	for prefix == "" && len(ids) > 0 && isFromPeer(s, ids[0]) {
		ids = ids[1:]
	}
	switch {
	case len(ids) == 0 && prefix == "":
		return "", fault.New(fault.NotFound, "This project has no conversation yet.").WithHint("Start one with: localagent chat")
	case len(ids) == 0:
		return "", fault.New(fault.NotFound, "This project has no conversation %q.", prefix).WithHint("See them with: localagent history list")
	case len(ids) > 1 && prefix != "":
		return "", fault.New(fault.Usage, "%d conversations start with %q.", len(ids), prefix).WithHint("Give more of the id.")
	}
	return ids[0], nil
}

func isFromPeer(s *core.Session, id string) bool {
	c, err := LoadHeader(s, id)
	return err == nil && c.FromPeer
}

// Load reads a conversation by its whole id.
func Load(s *core.Session, id string) (*Conversation, error) {
	var conversation Conversation
	found, err := s.Data.LoadJSON(fileOf(s, id), &conversation)
	if !found {
		err = fault.New(fault.NotFound, "The conversation %s is gone.", id).WithHint("See the others with: localagent history list")
	}
	conversation.ID = id
	return &conversation, err
}

// LoadHeader is Load for a listing. It may leave out the messages, which are most of the file, so its
// result must never be saved.
func LoadHeader(s *core.Session, id string) (*Conversation, error) {
	var conversation Conversation
	raw, _ := s.Data.Read(fileOf(s, id)) // Load words whatever is wrong.
	front, rest, _ := bytes.Cut(raw, []byte(`,"messages":[`))
	complete := bytes.HasSuffix(rest, []byte("}]}\n"))
	if !complete || json.Unmarshal(append(front, '}'), &conversation) != nil || conversation.Version != store.Version {
		return Load(s, id)
	}
	conversation.ID = id
	return &conversation, nil
}

// Refresh merges what another process has changed in the stored conversation, such as a new turn or an
// erased note. The next Save would otherwise undo that.
func (c *Conversation) Refresh(s *core.Session) {
	if stored, err := Load(s, c.ID); err == nil && !stored.Updated.Before(c.Updated) {
		*c = *stored
	}
}

// Claim keeps others from claiming the conversation until release is called.
// Of two turns at once, or a turn and a rewind, only the one that ended last would be stored.
func (c *Conversation) Claim(s *core.Session) (release func(), err error) {
	release, err = s.Data.TryLock(RelatedFolder(s, c.ID) + "/turn")
	if err != nil {
		return nil, err
	}
	if release == nil {
		return nil, fault.New(fault.Conflict, "This conversation is at work in another window.").
			WithHint("Wait for that task to end, or start a new conversation.")
	}
	return release, nil
}

// RelatedFolder names the folder, in the data folder, that is deleted with a conversation. Its
// sub-agents' conversations share it.
func RelatedFolder(s *core.Session, id string) string {
	id, _, _ = strings.Cut(id, ".")
	return s.Project.Stored("history/" + id + ".d")
}

// Delete removes a conversation, with its belongings and its runs' trails, by its whole id.
func Delete(s *core.Session, id string) error {
	if err := trail.Delete(s, "", id); err != nil {
		return err
	}
	if !strings.Contains(id, ".") {
		if err := s.Data.RemoveFolder(RelatedFolder(s, id)); err != nil {
			return err
		}
	}
	return s.Data.Remove(fileOf(s, id))
}
