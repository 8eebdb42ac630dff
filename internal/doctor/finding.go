package doctor

import (
	"fmt"
	"slices"
)

// Detector is what noticed a silent loss.
type Detector string

// The detectors. Unchecked is for what one could not look at.
const (
	Absence   Detector = "absence"
	Mismatch  Detector = "mismatch"
	Orphan    Detector = "orphan"
	Unchecked Detector = "unchecked"
)

// The remedies that several findings share.
const (
	fixRemedy     = `run "reel doctor --fix"`
	healRemedy    = fixRemedy + `, which mends from any good copy here`
	flushRemedy   = `run "reel flush --once"`
	acceptRemedy  = `run "reel doctor --accept-loss"`
	pullRemedy    = `the bucket should have them, so run "reel pull --identity KEY" with your secret key; if it does not, ` + acceptRemedy
	remoteRemedy  = `run "reel doctor --deep --fix" on the machine that recorded it`
	recoverRemedy = `run "reel recover"`
)

// Finding is one thing that a check has to say, and what to do about it.
type Finding struct {
	// Note is true if it is no failure.
	Note bool `json:"-"`
	// Detector is empty for what a direct check has found.
	Detector Detector `json:"detector"`
	Text     string   `json:"problem"`
	// Remedy is empty if none is needed, or if the text comes from an error that gives its own.
	Remedy string `json:"next"`
	// Log and Object say where in the bucket it is, if it is there.
	Log    string `json:"log,omitempty"`
	Object string `json:"object,omitempty"`
}

func (f Finding) String() string {
	text := f.Text
	if f.Detector != "" {
		text = fmt.Sprintf("%s: %s", f.Detector, text)
	}
	if f.Remedy != "" {
		text += "; " + f.Remedy
	}
	return text
}

// Findings are in the order in which they were found, each once.
type Findings []Finding

// Problems returns those that are failures.
func (all Findings) Problems() Findings { return all.where(func(f Finding) bool { return !f.Note }) }

// Notes returns the others.
func (all Findings) Notes() Findings { return all.where(func(f Finding) bool { return f.Note }) }

// Strings returns each finding as a line. Like the other lists it is never nil, which JSON would print as null.
func (all Findings) Strings() []string {
	lines := make([]string, len(all))
	for i, f := range all {
		lines[i] = f.String()
	}
	return lines
}

func (all Findings) where(keep func(Finding) bool) Findings {
	return slices.DeleteFunc(append(Findings{}, all...), func(f Finding) bool { return !keep(f) })
}

func (all *Findings) add(findings ...Finding) {
	for _, f := range findings {
		if !slices.Contains(*all, f) {
			*all = append(*all, f)
		}
	}
}

func (all *Findings) problem(text, remedy string) { all.add(Finding{Text: text, Remedy: remedy}) }

func (all *Findings) note(format string, arguments ...any) {
	all.add(Finding{Note: true, Text: fmt.Sprintf(format, arguments...)})
}

// check adds a problem for each error that is not nil.
func (all *Findings) check(errs ...error) {
	for _, err := range errs {
		if err != nil {
			all.problem(err.Error(), "")
		}
	}
}
