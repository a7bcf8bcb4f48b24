package mask

// Depth is how far a Source looks for new values.
type Depth int

const (
	// Known rereads the files that are known already. It is cheap enough for each piece of a command's output.
	Known Depth = iota
	// Nearby also searches the whole project, if that is small.
	Nearby
	// Everywhere searches the whole project.
	Everywhere
)

// Source keeps a Masker up to date with one project. Its methods are never called concurrently.
type Source interface {
	// Update passes what has changed to m's Learn and Recognise. It must not mask anything.
	Update(m *Masker, depth Depth)
	// Store keeps fingerprints for other processes.
	Store(fingerprints []string) error
}

// WithSource makes m follow a source, which is first asked when there is something to mask.
func (m *Masker) WithSource(source Source) *Masker {
	m.source, m.expired = source, true
	return m
}

// Expire has the source asked again before the next text is masked.
func (m *Masker) Expire() {
	m.withSource(func() { m.expired = true })
}

// Refresh asks the source now. After a search Everywhere, which comes before work
// that may leave a secret in a stored change, it also stores what is known.
func (m *Masker) Refresh(depth Depth) {
	m.withSource(func() {
		m.source.Update(m, depth)
		m.expired = m.expired && depth == Known
		if depth == Everywhere {
			m.store(nil)
		}
	})
}

func (m *Masker) catchUp() {
	m.withSource(func() {
		if m.expired {
			m.source.Update(m, Nearby)
			m.expired = false
		}
	})
}

func (m *Masker) withSource(do func()) {
	if m != nil && m.source != nil {
		m.sourceMu.Lock()
		defer m.sourceMu.Unlock()
		do()
	}
}

// note takes in the values that have just been met in a text for the first time.
func (m *Masker) note(news []secret) {
	var met []*knownValue
	m.change(func(x *index) {
		for _, s := range news {
			value := x.add(s)
			value.recorded, met = value.recorded || m.source == nil, append(met, value)
		}
	})
	m.withSource(func() { m.store(met) })
}

// store records the values that were met, and those that wait for it.
func (m *Masker) store(met []*knownValue) {
	m.change(func(*index) {
		for _, value := range append(m.waiting, met...) {
			if !value.recorded {
				value.recorded, m.unstored = true, append(m.unstored, fingerprintOf(value.secret).String())
			}
		}
		m.waiting = nil
	})
	// A failure is tried again next time. The audit log reports the full disk.
	if len(m.unstored) > 0 && m.source.Store(m.unstored) == nil {
		m.unstored = nil
	}
}
