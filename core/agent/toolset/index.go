package toolset

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/agent/internal/prompts"
	"localagent/core/agent/window"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/present"
	"localagent/core/text"
)

const (
	// handful is how many tools beyond the default ones are offered outright.
	handful = 5
	// longestHeadline bounds a tool's line in the index, in characters.
	longestHeadline = 100
)

// Index moves the optional tools behind load_tools when there are more than a
// handful, or when they would crowd out the task.
func (set *Set) Index() {
	optional := set.optional()
	crowding := slices.ContainsFunc(optional, Tool.isExternal) && schemaTokens(optional) > set.window.Room()/2
	if len(optional) <= handful && !crowding {
		set.OfferAll()
		return
	}
	set.indexed = optional
	set.Offered = append(slices.DeleteFunc(set.Offered, Tool.isOptional), indexTool(optional))
	for _, name := range set.conversation.Loaded {
		if loaded, ok := find(set.indexed, name); ok && set.hasRoomFor([]Tool{loaded}) {
			set.offer(loaded)
		}
	}
}

// OfferAll takes the place of Index, and leaves every tool in the schema.
func (set *Set) OfferAll() { set.taintIfForeign(set.optional()...) }

func (t Tool) isOptional() bool { return t.Tool == core.OptionalTool }

func (set *Set) optional() []Tool {
	return slices.DeleteFunc(slices.Clone(set.Offered), func(t Tool) bool { return !t.isOptional() })
}

// indexTool gives a line to each of the product's own tools, and one to each
// group of foreign ones. It holds no word that a server wrote, and stays the same
// as tools are loaded.
func indexTool(indexed []Tool) Tool {
	var lines, groups []string
	for _, entry := range indexed {
		if !entry.isExternal() {
			lines = append(lines, entry.headline())
		} else if !slices.Contains(groups, entry.Group) {
			groups = append(groups, entry.Group)
			lines = append(lines, entry.Group+": "+present.Counted(len(inGroup(indexed, entry.Group)), "tool")+" of that server")
		}
	}
	spec := core.Spec{Name: LoadTools, Summary: prompts.Get("index.md", "index", strings.Join(lines, "\n"))}
	names := core.Param{Name: "names", Type: "array", Items: "string", Required: true}
	return Tool{Operation: &core.Operation{Spec: spec}, Params: []core.Param{names}}
}

func (t Tool) isExternal() bool { return t.Group != "" }

func (t Tool) headline() string {
	sentence, _, _ := strings.Cut(text.OneLine(t.Summary), ". ")
	return fmt.Sprintf("%s: %.*s", t.Name, longestHeadline, sentence)
}

func inGroup(tools []Tool, group string) []Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(t Tool) bool { return !t.isExternal() || t.Group != group })
}

func schemaTokens(tools []Tool) int {
	return window.RequestTokens(model.Request{Tools: (&Set{Offered: tools}).Schemas()})
}

// taintIfForeign taints the run before the model sees a word of a foreign tool, since an
// order can be planted in a description as well as in a result.
func (set *Set) taintIfForeign(tools ...Tool) {
	if !slices.ContainsFunc(tools, Tool.isExternal) || set.session.Run.Tainted() {
		return
	}
	set.session.Run.Taint()
	if len(set.session.Authority().Grants) > 0 {
		set.session.Notice("The model is shown what an MCP server says of its tools, so stored grants no longer apply.")
	}
}

// offer adds an indexed tool to the schema, for the rest of the conversation.
func (set *Set) offer(loaded Tool) {
	if set.Offers(loaded.Name) {
		return
	}
	set.taintIfForeign(loaded)
	set.Offered = append(set.Offered, loaded)
	if !slices.Contains(set.conversation.Loaded, loaded.Name) {
		set.conversation.Loaded = append(set.conversation.Loaded, loaded.Name)
	}
}

// load answers load_tools. It is no operation: it shows the model what it may
// already use, and has no effect.
func (set *Set) load(written json.RawMessage) (core.Result, error) {
	var args struct{ Names []string }
	if json.Unmarshal(written, &args) != nil || len(args.Names) == 0 {
		return nil, fault.New(fault.Invalid, "load_tools needs a list of names.").WithHint("%s", fault.Suggest("", set.Loadable()))
	}
	var lines []string
	for _, name := range args.Names {
		name = strings.ToLower(strings.TrimSpace(name))
		wanted := inGroup(set.indexed, name)
		if one, ok := find(slices.Concat(set.indexed, set.Offered), name); ok {
			wanted = []Tool{one}
		}
		set.taintIfForeign(wanted...)
		switch {
		case len(wanted) == 0:
			lines = append(lines, fmt.Sprintf("There is no tool %.60q. %s", name, fault.Suggest(name, set.Loadable())))
		case len(wanted) > handful || len(wanted) > 1 && !set.hasRoomFor(wanted):
			lines = append(lines, "Call load_tools again with those that you need:")
			for _, member := range wanted {
				lines = append(lines, member.headline())
			}
		case !set.hasRoomFor(wanted):
			lines = append(lines, "Not loaded: there is no room for "+name+" in the context.")
		default:
			for _, loaded := range wanted {
				set.offer(loaded)
				lines = append(lines, "You can now call "+loaded.Name+".")
			}
		}
	}
	return core.Done{Message: strings.Join(lines, "\n")}, nil
}

// hasRoomFor keeps a third of the context for the task and its results.
func (set *Set) hasRoomFor(wanted []Tool) bool {
	fresh := slices.DeleteFunc(slices.Clone(wanted), func(candidate Tool) bool { return set.Offers(candidate.Name) })
	return len(fresh) == 0 || schemaTokens(slices.Concat(set.Offered, fresh)) <= set.window.Room()*2/3
}

// Loadable lists what load_tools takes. A foreign tool's name is the server's
// word too, and so is left out until the run is tainted.
func (set *Set) Loadable() (names []string) {
	for _, entry := range set.indexed {
		if entry.isExternal() && !slices.Contains(names, entry.Group) {
			names = append(names, entry.Group)
		}
		if !entry.isExternal() || set.session.Run.Tainted() {
			names = append(names, entry.Name)
		}
	}
	return names
}
