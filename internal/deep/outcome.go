package deep

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/probe/wire"
)

// An Outcome is all that became of one job. Its JSON is the state that gpuready_job.py sends.
type Outcome struct {
	// Imported means that the import ended well.
	Imported bool `json:"imported"`
	// Failure is what ended the job before any device was tried.
	Failure *Failure `json:"failure"`
	// GPUs names those that the package sees. It is nil if the job did not ask, or cannot tell.
	GPUs []string `json:"gpus"`
	// Unlisted is what the package raised when it was asked for them.
	Unlisted *Failure `json:"unlisted"`
	// Devices are the GPUs that were tried, or else the CPU.
	Devices []Device `json:"devices"`
	// Optional has the failures of the steps that most programs can do without.
	Optional []*Failure `json:"optional"`
	// Mapped lists the files that the child ran code from, as of its last step.
	Mapped []string `json:"mapped"`
	// Steps lists each of the job's own steps that was begun, once.
	Steps []string `json:"steps"`
	// Output is the end of what it printed.
	Output string `json:"-"`
}

// maxEntries bounds the GPUs, devices and optional failures of a job. Each may cost a child, or a reading of its words.
const maxEntries = 1024

// outcomeOf reads the last state that a child sent. Its failure is nil if it ended as it should.
func outcomeOf(state []byte, failure *wire.Failure) *Outcome {
	o, garbled := &Outcome{}, ""
	if json.Unmarshal(state, o) != nil || !o.Imported && o.Failure == nil {
		garbled = "its last message says nothing"
	}
	if max(len(o.GPUs), len(o.Devices), len(o.Optional)) > maxEntries {
		o, garbled = &Outcome{}, fmt.Sprintf("it lists more than %d devices or failures", maxEntries)
	}
	o.Optional = lists.Except(o.Optional, []*Failure{nil})
	if failure == nil && garbled == "" {
		return o
	}
	failure = cmp.Or(failure, &wire.Failure{Kind: wire.Garbled, Step: "reporting", Detail: garbled})
	own := &Failure{Kind: failure.Kind, Step: failure.Step, Error: failure.Detail, Status: failure.Code}
	if last := len(o.Devices) - 1; last >= 0 && !o.Devices[last].Done {
		o.Devices[last].Failure = own
	} else {
		o.Failure = cmp.Or(o.Failure, own)
	}
	return o
}

// A Device is a GPU or the CPU, with what became of the job there.
type Device struct {
	Name string `json:"name"`
	GPU  bool   `json:"gpu"`
	// Checks counts the results that were right.
	Checks  int      `json:"checks"`
	Done    bool     `json:"done"`
	Failure *Failure `json:"failure"`
}

// The kinds of failure that only a job has.
const (
	Raised   wire.Kind = "raised"    // an exception
	FellBack wire.Kind = "fell-back" // the package was asked for a GPU, and used the CPU
	NotRun   wire.Kind = "not-run"   // no child could be tried, which says nothing against Python
)

// A Failure says what went wrong, and in which step.
type Failure struct {
	Kind wire.Kind `json:"kind"`
	Step string    `json:"step"`
	// Error is the exception with its message, or the signal's name. Status is that of a process which ended itself.
	Error  string `json:"error"`
	Status int    `json:"-"`
	// Traceback is as Python prints it, and Files are the sources in it, the outermost first.
	Traceback string   `json:"traceback"`
	Files     []string `json:"files"`
	// Missing is a module that was not found.
	Missing string `json:"missing"`
}

// Computed reports whether the job ran to its end there, with right numbers.
func (d Device) Computed() bool { return d.Done && d.Failure == nil && d.Checks > 0 }
