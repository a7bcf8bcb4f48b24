package modelserver

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Reply is what the server does with one chat request.
type Reply struct {
	// Think is reasoning, sent in the wire format's own field before the text.
	Think, Text string
	Calls       []Call
	// Pick, if set, takes the place of Text: it starts the option whose letter is the reply.
	Pick string
	// Status, if set, fails the request with Text as the message.
	Status int
	// Overflow refuses the request as too long.
	Overflow bool
	// Hang sends nothing until the client gives up.
	Hang bool
	// Cut closes the stream where its end should be; Stall leaves it open there.
	Cut, Stall bool
	// Length ends the reply as the token limit does.
	Length bool

	// Before, if set, runs first, while the client waits. No script spells it.
	Before func()

	// Window and NoTools are settings of the whole server, whichever reply has
	// them. Window is the context size that it reports. With NoTools a request
	// that offers tools is refused, and uses up no reply.
	Window  int
	NoTools bool
	// Vision is a setting too: the server says that the model can see.
	Vision bool
	// Continues is one too: the server has a slot, and so is taken for llama.cpp.
	Continues bool
}

// Call is a tool call. Its arguments are sent as written, valid or not.
type Call struct{ Name, Arguments string }

// ParseScript reads a script. Blank lines and lines that begin with # are skipped.
//
//	say TEXT             a reply of text; \n is a line break, \t a tab, \\ a backslash
//	pick TEXT            the letter of the question's option that starts with TEXT
//	call NAME {json}     a reply that is a tool call
//	status CODE message  an HTTP failure
//	overflow             the request is too long
//	hang                 no answer
//
// These change the reply before them:
//
//	and NAME {json}      one more call
//	think TEXT           reasoning
//	length               ended by the token limit
//	cut                  the stream closes before its end
//	stall                the stream stays open without its end
//
// These may stand anywhere, and set up the server:
//
//	window N
//	notools
//	vision
//	continues            it goes on from the start of a reply, as llama.cpp does
func ParseScript(text string) ([]Reply, error) {
	var parser parser
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		verb, rest := cutWord(line)
		if verb == "" || verb[0] == '#' {
			continue
		}
		if err := parser.line(verb, rest); err != nil {
			return nil, fmt.Errorf("script line %d: %s: %w", i+1, verb, err)
		}
	}
	if len(parser.replies) == 0 {
		return nil, errors.New("the script has no reply")
	}
	parser.replies[0].Window, parser.replies[0].NoTools = parser.window, parser.noTools
	parser.replies[0].Vision, parser.replies[0].Continues = parser.vision, parser.continues
	return parser.replies, nil
}

type parser struct {
	replies           []Reply
	window            int
	noTools           bool
	vision, continues bool
}

func (p *parser) line(verb, rest string) error {
	switch verb {
	case "overflow", "hang", "notools", "vision", "continues", "cut", "stall", "length":
		if rest != "" {
			return errors.New("nothing may follow it")
		}
	}
	switch verb {
	case "say":
		p.replies = append(p.replies, Reply{Text: unescape(rest)})
	case "call":
		p.replies = append(p.replies, Reply{})
		return p.modify("and", rest)
	case "status":
		code, message := cutWord(rest)
		status, err := strconv.Atoi(code)
		if err != nil || status < 300 || status > 599 {
			return errors.New("it needs a code from 300 to 599")
		}
		p.replies = append(p.replies, Reply{Status: status, Text: unescape(message)})
	case "overflow", "hang":
		p.replies = append(p.replies, Reply{Overflow: verb == "overflow", Hang: verb == "hang"})
	case "window":
		p.window, _ = strconv.Atoi(rest)
		if p.window <= 0 {
			return errors.New("it needs a number of tokens")
		}
	case "notools":
		p.noTools = true
	case "continues":
		p.continues = true
	case "pick":
		p.replies = append(p.replies, Reply{Pick: rest})
	case "vision":
		p.vision = true
	case "and", "think", "length", "cut", "stall":
		return p.modify(verb, rest)
	default:
		return errors.New("there is no such word")
	}
	return nil
}

func (p *parser) modify(verb, rest string) error {
	if len(p.replies) == 0 {
		return errors.New("it must follow a reply")
	}
	reply := &p.replies[len(p.replies)-1]
	if reply.Status != 0 || reply.Overflow || reply.Hang {
		return errors.New("it must follow say or call")
	}
	switch verb {
	case "and":
		name, arguments := cutWord(rest)
		if name == "" {
			return errors.New("it needs a tool's name")
		}
		reply.Calls = append(reply.Calls, Call{name, cmp.Or(arguments, "{}")})
	case "think":
		reply.Think += unescape(rest)
	case "length":
		reply.Length = true
	case "cut":
		reply.Cut = true
	case "stall":
		reply.Stall = true
	}
	return nil
}

func cutWord(line string) (word, rest string) {
	word, rest, _ = strings.Cut(strings.TrimSpace(line), " ")
	return word, strings.TrimSpace(rest)
}

func unescape(text string) string {
	return strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\t`, "\t").Replace(text)
}
