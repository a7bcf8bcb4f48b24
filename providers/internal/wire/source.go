package wire

import "io"

// Source is a response body that is told of the reply's progress, for its timeouts.
type Source interface {
	io.Reader
	// Progress is given a measure that changes whenever the model produces something.
	Progress(measure int)
	// Ending says that the reply is complete, and only trailing data may follow.
	Ending()
}
