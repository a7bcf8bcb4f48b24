package fence

import (
	"slices"
	"strings"
)

// Name is one protection. Scripts read it, so a spelling never changes.
type Name string

// The protections.
const (
	Writes      Name = "writes"
	Control     Name = "control_files"
	Data        Name = "data_folder"
	Credentials Name = "credentials"
	Keyring     Name = "keyring"
	Network     Name = "network"
	Home        Name = "home"
	// ProjectCredentials is in a report only when it was asked for.
	ProjectCredentials Name = "project_credentials"
)

func names() []Name {
	return []Name{Writes, Control, Data, Credentials, Keyring, Network, Home, ProjectCredentials}
}

// Words names what the protection closes.
func (n Name) Words() string {
	switch n {
	case Writes:
		return "writes outside the project"
	case Control:
		return ".git and .localagent"
	case Data:
		return "the data folder"
	case Credentials:
		return "credential folders"
	case Home:
		return "your other files"
	case ProjectCredentials:
		return "the project's credential files"
	}
	return "the " + string(n)
}

// Report says which protections hold for one program.
type Report struct {
	// Mechanism is bubblewrap, Landlock, Seatbelt, MXC, "a restricted token" or none.
	Mechanism string `json:"mechanism"`
	// Reason says why there is no better mechanism.
	Reason      string       `json:"reason,omitempty"`
	Protections []Protection `json:"protections"`
	// Breaks lists the ordinary work that fails in a fence that the person has insisted on.
	Breaks []string `json:"-"`
}

// Protection is one line of a Report.
type Protection struct {
	Name  Name `json:"name"`
	Holds bool `json:"holds"`
	// Waived is set when the program's definition asked to do without it.
	Waived bool `json:"waived,omitempty"`
	// Note qualifies the protection, or says why it does not hold.
	Note string `json:"note,omitempty"`
}

const none = "none"

func unconfined(reason string) Report {
	r := Report{Mechanism: none, Reason: reason}
	for _, name := range names() {
		if name != ProjectCredentials {
			r.Protections = append(r.Protections, Protection{Name: name})
		}
	}
	return r
}

// report takes away from what the canary saw whatever this layout spoils.
func report(m *mechanism, held []Name, l layout) Report {
	r := Report{Mechanism: m.name}
	for _, name := range names() {
		if name == ProjectCredentials && !l.hidesSecrets {
			continue
		}
		p := Protection{Name: name, Holds: slices.Contains(held, name)}
		if p.Note = m.notes(name, p.Holds); !p.Holds && p.Note == "" {
			p.Note = "the canary got through"
		}
		if spoilt := l.spoils(name, m); name == Network && l.Network {
			p = Protection{Name: name, Waived: true, Note: "network = true"}
		} else if name == Home && l.openHome != "" {
			p = Protection{Name: name, Waived: true, Note: l.openHome}
		} else if p.Holds && spoilt != "" {
			p = Protection{Name: name, Note: spoilt}
		}
		if name == Credentials && p.Holds && slices.ContainsFunc(l.Granted, l.opensCredentials) {
			p.Note = "but for those under secrets"
		}
		r.Protections = append(r.Protections, p)
	}
	return r
}

// Holds reports whether one protection does.
func (r Report) Holds(name Name) bool {
	return slices.ContainsFunc(r.Protections, func(p Protection) bool { return p.Name == name && p.Holds })
}

// Whole reports whether every protection holds that was not waived.
func (r Report) Whole() bool { return r.Gaps() == "" }

// Closed is a sentence on what holds, or "".
func (r Report) Closed() string {
	if r.Mechanism == none {
		return ""
	}
	closed := "Confined by " + r.Mechanism + ". Closed: " + r.list(func(p Protection) bool { return p.Holds }) + "."
	return strings.TrimSpace(closed + " " + r.Breakage())
}

// Breakage is a sentence on the ordinary work that fails in the fence, or "".
func (r Report) Breakage() string {
	if len(r.Breaks) == 0 {
		return ""
	}
	return "It breaks " + strings.Join(r.Breaks, ", ") + "."
}

// Gaps is a sentence on what should hold and does not, or "".
func (r Report) Gaps() string {
	if r.Mechanism == none {
		return "Not confined: " + r.Reason + "."
	}
	if open := r.list(func(p Protection) bool { return !p.Holds && !p.Waived }); open != "" {
		return "Left open by " + r.Mechanism + ": " + open + "."
	}
	return ""
}

// Brief is the report in a few words, for a receipt.
func (r Report) Brief() string {
	if r.Mechanism == none {
		return "none: " + r.Reason
	}
	if open := r.list(func(p Protection) bool { return !p.Holds }); open != "" {
		return r.Mechanism + ", except for " + open
	}
	return r.Mechanism + ", with every protection"
}

func (r Report) list(chosen func(Protection) bool) string {
	var words []string
	for _, p := range r.Protections {
		if chosen(p) {
			words = append(words, p.Name.Words())
		}
	}
	return strings.Join(words, ", ")
}

// Suspect names the protection that a failed program's output points to, or "".
func (r Report) Suspect(output string) Name {
	// The names of errors are matched in capitals: FileNotFoundError is no ENOTFOUND.
	output += strings.ToLower(output)
	says := func(signs ...string) bool {
		return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(output, sign) })
	}
	switch {
	case r.Holds(Network) && says("network is unreachable", "connection refused", "could not resolve", "couldn't resolve", "no such host",
		"failure in name resolution", "couldn't connect to server", "could not connect to server", "forbidden by its access permissions",
		"ECONNREFUSED", "ENETUNREACH", "ENOTFOUND", "EAI_AGAIN", "UnknownHostException"):
		return Network
	case r.Holds(Writes) && says("read-only file system", "EROFS", "device or resource busy"),
		// bubblewrap refuses no write in these words.
		r.Holds(Writes) && r.Mechanism != "bubblewrap" && says("permission denied", "operation not permitted", "access is denied", "EACCES", "EPERM"):
		return Writes
	}
	return ""
}
