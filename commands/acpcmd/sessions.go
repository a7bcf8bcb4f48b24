package acpcmd

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coder/acp-go-sdk"

	"localagent/core"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/location"
	"localagent/core/project"
	"localagent/tools/changes"
	"localagent/tools/conversations"
	"localagent/tools/mcp"
)

// session is a conversation that the editor has open. Its id is the conversation's.
type session struct {
	conn  *acp.AgentSideConnection
	id    acp.SessionId
	files acp.FileSystemCapabilities
	// dir is the editor's folder as it spells it, and realDir has its links resolved. root is the project's.
	dir, realDir, root string

	// busy is held during a prompt, and guards the fields after it.
	busy chan struct{}
	chat engine.Chat
	// notices wait for the first prompt, since an editor shows nothing before it.
	notices []string
	// savedTexts has, for each file that the editor was asked about, the digests of what it has held on disk.
	savedTexts map[string][]digest

	modeMu sync.Mutex
	// promptMode is the mode that the latest prompt began in, and cancelPrompt ends that prompt.
	mode, promptMode string
	cancelPrompt     func()
}

// update tells the editor of something. If that fails the editor has gone, which ends the prompt.
func (ss *session) update(update acp.SessionUpdate) {
	_ = ss.conn.SessionUpdate(context.Background(), acp.SessionNotification{SessionId: ss.id, Update: update})
}

// editorPath spells a path as the editor does. One that is not absolute is in the project.
func (ss *session) editorPath(path string) string {
	path = filepath.FromSlash(path)
	if !filepath.IsAbs(path) {
		path = filepath.Join(ss.root, path)
	}
	if name, inside := location.Here.Below(ss.realDir, path); inside {
		return filepath.Join(ss.dir, filepath.FromSlash(name))
	}
	return path
}

// setup is what the requests that open a session have in common. A new one has no id.
type setup struct {
	id        *acp.SessionId
	dir       string
	otherDirs []string
	servers   []acp.McpServer
}

// NewSession starts a conversation, which is stored with its first turn.
func (s *server) NewSession(ctx context.Context, request acp.NewSessionRequest) (acp.NewSessionResponse, error) {
	ss, err := s.openSession(ctx, setup{nil, request.Cwd, request.AdditionalDirectories, request.McpServers})
	if err != nil {
		return acp.NewSessionResponse{}, requestError(err)
	}
	return acp.NewSessionResponse{SessionId: ss.id, Modes: modeState(s.startMode), ConfigOptions: configOptions(s.startMode)}, nil
}

// LoadSession takes up a stored conversation, and shows all of it before it answers.
func (s *server) LoadSession(ctx context.Context, request acp.LoadSessionRequest) (acp.LoadSessionResponse, error) {
	ss, err := s.openSession(ctx, setup{&request.SessionId, request.Cwd, request.AdditionalDirectories, request.McpServers})
	if err != nil {
		return acp.LoadSessionResponse{}, requestError(err)
	}
	ss.replay()
	mode := ss.currentMode()
	return acp.LoadSessionResponse{Modes: modeState(mode), ConfigOptions: configOptions(mode)}, nil
}

// ResumeSession is LoadSession for an editor that already shows the conversation.
func (s *server) ResumeSession(ctx context.Context, request acp.ResumeSessionRequest) (acp.ResumeSessionResponse, error) {
	ss, err := s.openSession(ctx, setup{&request.SessionId, request.Cwd, request.AdditionalDirectories, request.McpServers})
	if err != nil {
		return acp.ResumeSessionResponse{}, requestError(err)
	}
	mode := ss.currentMode()
	return acp.ResumeSessionResponse{Modes: modeState(mode), ConfigOptions: configOptions(mode)}, nil
}

func (ss *session) currentMode() string {
	ss.modeMu.Lock()
	defer ss.modeMu.Unlock()
	return ss.mode
}

// CloseSession cancels the session's work. Its conversation stays stored.
func (s *server) CloseSession(_ context.Context, request acp.CloseSessionRequest) (acp.CloseSessionResponse, error) {
	ss, err := s.find(request.SessionId)
	if err != nil {
		return acp.CloseSessionResponse{}, requestError(err)
	}
	ss.modeMu.Lock()
	ss.cancelPrompt()
	ss.modeMu.Unlock()
	ss.busy <- struct{}{}
	defer func() { <-ss.busy }()
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sessions, ss.id)
	return acp.CloseSessionResponse{}, nil
}

// ListSessions gives a project's conversations, whichever front end they were held in.
func (s *server) ListSessions(ctx context.Context, request acp.ListSessionsRequest) (response acp.ListSessionsResponse, _ error) {
	dir, _ := filepath.Abs(s.dir) // openProject refuses a folder that cannot be found
	if request.Cwd != nil {
		dir = *request.Cwd
	}
	person, err := s.openProject(dir)
	if err != nil {
		return response, requestError(err)
	}
	defer person.Project.Close()
	person.Watching = true
	listing, err := core.Do[conversations.Listing](ctx, person, "history.list", nil)
	response.Sessions = []acp.SessionInfo{}
	for _, c := range listing.Conversations {
		response.Sessions = append(response.Sessions, acp.SessionInfo{
			SessionId: acp.SessionId(c.ID), Cwd: dir, Title: &c.Title, UpdatedAt: new(c.Updated.Format(time.RFC3339)),
		})
	}
	return response, requestError(err)
}

func (s *server) openProject(dir string) (*core.Session, error) {
	s.mu.Lock()
	initialised := s.client != nil
	s.mu.Unlock()
	switch {
	case !initialised:
		return nil, fault.New(fault.Usage, "The connection is not set up yet.").WithHint("Send initialize first.")
	case !filepath.IsAbs(dir):
		return nil, fault.New(fault.Usage, "The folder %.200q is not an absolute path.", dir).WithHint("Give the whole path in cwd.")
	}
	return s.open(dir)
}

func (s *server) openSession(ctx context.Context, wanted setup) (*session, error) {
	person, err := s.openProject(wanted.dir)
	if err != nil {
		return nil, err
	}
	defer person.Project.Close()
	ss := &session{
		conn: s.conn, dir: filepath.Clean(wanted.dir), realDir: project.Real(wanted.dir), root: person.Project.Root,
		busy: make(chan struct{}, 1), savedTexts: map[string][]digest{}, mode: s.startMode, cancelPrompt: func() {},
		chat: engine.Chat{Engine: s.engine, History: history.New(person.Now())},
	}
	person.Observe = func(event core.Event) {
		if event.Type == core.EventNotice {
			ss.notices = append(ss.notices, event.Text)
		}
	}
	changes.Recover(ctx, person)
	person.Watching = true
	if wanted.id != nil {
		ss.chat.History, err = storedConversation(ctx, person, string(*wanted.id))
		if err != nil {
			return nil, err
		}
	}
	unknown := unknownServers(ctx, person, wanted.servers)
	if len(unknown) > 0 {
		person.Notice("The editor's MCP servers are not started: %s. To use one: localagent mcp add NAME -- COMMAND",
			strings.Join(unknown, ", "))
	}
	if len(wanted.otherDirs) > 0 {
		person.Notice("This session works in %s alone, and not in the editor's other folders.", ss.root)
	}
	return s.register(ctx, ss), nil
}

// register keeps the session that is open already, if there is one, so that a conversation never has two prompts at once.
func (s *server) register(request context.Context, ss *session) *session {
	s.mu.Lock()
	defer s.mu.Unlock()
	ss.id, ss.files = acp.SessionId(ss.chat.History.ID), s.client.Fs
	if s.sessions[ss.id] == nil {
		s.sessions[ss.id] = ss
	}
	// A request's context ends once it is answered. Zed drops an update that comes before it has taken that answer in.
	const settling = 200 * time.Millisecond
	context.AfterFunc(request, func() { time.AfterFunc(settling, ss.announceCommands) })
	return s.sessions[ss.id]
}

func (s *server) find(id acp.SessionId) (*session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ss := s.sessions[id]; ss != nil {
		return ss, nil
	}
	return nil, fault.New(fault.NotFound, "No session %.40q is open.", id).WithHint("Start one with session/new or session/load.")
}

// storedConversation takes only a whole id, where history.show would take its start.
func storedConversation(ctx context.Context, person *core.Session, id string) (*history.Conversation, error) {
	listing, err := core.Do[conversations.Listing](ctx, person, "history.list", nil)
	if err != nil {
		return nil, err
	}
	for _, c := range listing.Conversations {
		if c.ID == id {
			return history.Load(person, id)
		}
	}
	return nil, fault.New(fault.NotFound, "This project has no conversation %.40q.", id).WithHint("See them with: localagent history list")
}

// unknownServers names those of the editor's MCP servers that the person has not added here too.
func unknownServers(ctx context.Context, person *core.Session, servers []acp.McpServer) (names []string) {
	if len(servers) == 0 {
		return nil
	}
	for _, server := range servers {
		switch {
		case server.Stdio != nil:
			names = append(names, server.Stdio.Name)
		case server.Http != nil:
			names = append(names, server.Http.Name)
		case server.Sse != nil:
			names = append(names, server.Sse.Name)
		case server.Acp != nil:
			names = append(names, server.Acp.Name)
		}
	}
	added, _ := core.Do[mcp.ServerList](ctx, person, "mcp.list", nil) // without the list, all of them are named
	for _, server := range added.Servers {
		names = slices.DeleteFunc(names, func(name string) bool { return strings.EqualFold(name, server.Name) })
	}
	return names
}

func (ss *session) announceCommands() {
	var commands []acp.AvailableCommand
	for _, slash := range engine.SlashCommands() {
		command := acp.AvailableCommand{Name: strings.TrimPrefix(slash.Name, "/"), Description: slash.Summary}
		if slash.Args != "" {
			command.Input = &acp.AvailableCommandInput{Unstructured: &acp.UnstructuredCommandInput{Hint: strings.ToLower(slash.Args)}}
		}
		commands = append(commands, command)
	}
	ss.update(acp.SessionUpdate{AvailableCommandsUpdate: &acp.SessionAvailableCommandsUpdate{AvailableCommands: commands}})
}
