package explain

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gpuready/gpuready/report"
)

// A Reading is what one error means on any machine.
type Reading struct {
	report.Reading
	// Codes are those of the rules that give this error, the usual one first.
	Codes []string
	// About, if set, is a name, or a part of one, that a finding must involve to be this error's cause.
	About string
	// Foreign marks an error of Windows or macOS, on which a Linux machine has no bearing.
	Foreign bool
	// Mac marks those of them that are macOS's.
	Mac bool
	// Prebuilt means that the software is installed from an index, so that how to compile it is no advice.
	Prebuilt bool
	// Root is the reading of which this is a consequence, or nil.
	Root *Reading

	Depth Depth
	// Group is shared by the readings that differ in their particulars and have one cause, such as "libstdc++".
	Group string

	lastLine, lastPhrase int
}

// A Depth says how near an error is to the root of a failure.
type Depth uint8

// The depths.
const (
	Named     Depth = iota // it names its cause
	Numbered               // it is an API's error, which has several
	Aftermath              // it follows from almost any other error
	Passing                // the program goes on after it, and may yet find the GPU
	Hint                   // it says nothing by itself, and counts only if the machine shows its cause
)

// A Sense is what a text means, whatever its particulars.
type Sense struct {
	Kind  report.ReadingKind // a setup error if empty
	API   report.API
	Depth Depth
	// Says is the message, such as "CUDA found no GPU", and Means the sentences that explain it.
	Says, Means string
	// Causes has the codes of the rules that give this error, the usual one first.
	Causes []string
	// Fixes is the advice that holds on any machine.
	Fixes []string
	// About, if set, is a name such as "cudnn" that a finding must involve to be this error's cause.
	About string
	// Foreign marks an error that only Windows gives, or with Mac set, only macOS.
	Foreign, Mac bool
}

// Reading returns a new reading with this sense.
func (s *Sense) Reading() *Reading {
	r := &Reading{Codes: codesOf(s.Causes...), About: s.About, Foreign: s.Foreign, Mac: s.Mac, Depth: s.Depth}
	r.Kind, r.API = cmp.Or(s.Kind, report.SetupError), s.API
	r.Message, r.Meaning, r.Fixes = s.Says, s.Means, advise(s.Fixes...)
	return r
}

// advise returns fixes that are only words. It never returns nil.
func advise(texts ...string) []report.Fix {
	fixes := []report.Fix{}
	for _, text := range texts {
		fixes = append(fixes, report.Fix{Text: text})
	}
	return fixes
}

// Remedies returns the advice, less that which only sends the reader to this program.
func (r *Reading) Remedies() (remedies []string) {
	for _, fix := range r.Fixes {
		if !strings.Contains(fix.Text, "gpuready ") {
			remedies = append(remedies, fix.Text)
		}
	}
	return remedies
}

func (r *Reading) advise(text string) { r.Fixes = append(r.Fixes, report.Fix{Text: text}) }

// Saying returns the reading with a message that holds the particulars.
func (s *Sense) Saying(format string, particulars ...any) *Reading {
	r := s.Reading()
	r.Message = fmt.Sprintf(format, particulars...)
	return r
}

// A Wording is one way in which programs put an error. It has a Sense, a way to Read it, or a vendor's code.
type Wording struct {
	// Phrases are the alternatives, in lower case and of six bytes or more, such as "cannot find -lcuda".
	// The line must also have one of With, if that is set, and none of Unless.
	Phrases, With, Unless []string
	Sense                 *Sense
	// Says and About, if set, stand in for those of a Sense that many wordings share.
	Says, About string
	// OwnsLine means that the rest of its line only gives its reason, and is not read for other errors.
	OwnsLine bool
	// Read takes the particulars from the text. It returns nil if the passage turns out to be something else.
	Read func(*Passage) *Reading
	// Back is how many words before the phrase tell one reading from another: 1 for "libx.so: file too short".
	Back int
	// LooksAround means that Read depends on other lines, or they on it, so that a refusal is not remembered.
	LooksAround bool

	// complete adds the text's particulars to the reading of Sense.
	complete func(*Passage, *Reading)
	code     *apiError
	// ordinary marks a code's text that other software might print too.
	ordinary bool
}

// when begins a wording in this package's tables. The methods below set its other fields.
func when(phrases ...string) Wording { return Wording{Phrases: phrases} }

func (w Wording) with(words ...string) Wording                     { w.With = words; return w }
func (w Wording) unless(words ...string) Wording                   { w.Unless = words; return w }
func (w Wording) back(words int) Wording                           { w.Back = words; return w }
func (w Wording) lookingAround() Wording                           { w.LooksAround = true; return w }
func (w Wording) adding(complete func(*Passage, *Reading)) Wording { w.complete = complete; return w }
func (w Wording) means(sense *Sense) Wording                       { w.Sense = sense; return w }
func (w Wording) readBy(read func(*Passage) *Reading) Wording      { w.Read = read; return w }
func (w Wording) saying(message string) Wording                    { w.Says = message; return w }
func (w Wording) about(name string) Wording                        { w.About = name; return w }
func (w Wording) owningLine() Wording                              { w.OwnsLine = true; return w }

// harmless is for a message that only looks like an error.
func (w Wording) harmless(message string) Wording { return w.means(&Noise).saying(message) }

func (w Wording) reading(p *Passage) *Reading {
	switch {
	case w.Read != nil:
		return w.Read(p)
	case w.complete != nil:
		r := w.Sense.Reading()
		w.complete(p, r)
		return r
	case w.code != nil:
		r := w.code.reading(p)
		if r.Codes[0] == "no-device-code" {
			r.Particulars.GPU = p.gpu
		}
		return r
	}
	r := w.Sense.Reading()
	r.Message, r.About = cmp.Or(w.Says, r.Message), cmp.Or(w.About, r.About)
	return r
}

// identity is the same for an error of CUDA's driver and its twin in the runtime.
func (r *Reading) identity() string {
	if r.Particulars.Number != 0 {
		identity, _, _ := strings.Cut(r.Message, " (")
		return identity
	}
	return r.Message
}

func (r *Reading) isError() bool { return r.Kind == report.SetupError || r.Kind == report.ProgramError }

// These stand, among a sense's causes, for groups of rules that many errors share.
const (
	NoHardware = "no hardware"
	NoModule   = "no kernel module"
	noLibcuda  = "no libcuda"
	NoGPU      = "no GPU"
)

// codesOf returns the rules' codes, with each group spelled out.
func codesOf(causes ...string) (codes []string) {
	for _, cause := range causes {
		switch cause {
		case NoHardware:
			codes = append(codes, "no-gpu", "other-vendor", "container-without-gpu", "gpus-withheld")
		case NoModule:
			codes = append(codes, "kernel-driver-missing", "module-not-built", "module-refused", "module-blacklisted",
				"nouveau-bound", "module-flavour", "driver-lacks-gpu", "driver-installing")
		case noLibcuda:
			codes = append(codes, "driver-library-missing", "driver-stub", "container-capability",
				"wsl-driver-shadowed")
		case NoGPU:
			codes = append(codes, codesOf(NoHardware, NoModule, noLibcuda)...)
			codes = append(codes, "gpus-hidden", "device-denied", "uvm-missing", "mig-empty", "driver-mismatch",
				"compat-unusable")
		default:
			codes = append(codes, cause)
		}
	}
	return codes
}
