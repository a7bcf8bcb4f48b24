package changeset

// The internal operations on the session's sandbox, in the order of their use.
const (
	OpenSandbox    = "sandbox.open"
	ProposeSandbox = "sandbox.propose"
	ReviewSandbox  = "sandbox.review"
)

// Open is the argument of OpenSandbox. On one that is open, it only takes in the person's edits.
type Open struct {
	// Verify names the command that gives the verdict, if that is not test.
	Verify string
	// Trial is as in the sandbox's record.
	Trial bool
}

// Opened is its result.
type Opened struct {
	// News tells the model what has become of its earlier work. It may be empty.
	News string
}

func (o Opened) Text() string { return o.News }

// Propose is the argument of ProposeSandbox, which stores the sandbox's work as a pending change.
type Propose struct{}

// Proposed is its result. ID is empty when there is no work.
type Proposed struct{ ID string }

func (p Proposed) Text() string { return p.ID }

// Review is the argument of ReviewSandbox, which puts that change to the person.
type Review struct {
	ID string
	// Unfinished is set when the run failed, so that no grant may apply its work.
	Unfinished bool
}
