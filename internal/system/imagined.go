package system

import (
	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/parallel"
)

// An imagined machine is what --gpu and --driver ask about: any machine with that hardware. This file says what is
// known of one. Other code asks for the knowledge that it needs, and a rule that needs all of it says so in its For.

// Imagine returns any machine with these GPUs and this driver, which may be
// zero. Only the files that are asked about come from m.
func Imagine(m *machine.Machine, models []compat.GPU, driver compat.Version) *System {
	s := &System{
		Machine:   m.WithOnlyEnv(nil),
		imagined:  true,
		Module:    Module{Version: driver},
		cpu:       func() CPU { return imaginedCPU(models) },
		modules:   &parallel.Memo[string, map[string]string]{},
		installed: func() Module { return Module{} },
	}
	// A driver that is still being released runs all that there is, and so needs no number.
	if newest, isLast := compat.NewestDriver(models); driver.IsZero() && isLast && len(models) == 1 {
		s.Module.Version, s.newestDriver = newest, true
	}
	s.Loader = loader.Of(s.Machine)
	s.GPUs = lists.Map(models, func(model compat.GPU) *GPU { return &GPU{GPU: model, Driven: true} })
	return s
}

// Is reports whether the machine runs an operating system. An imagined one runs none in particular.
func (s *System) Is(os machine.OS) bool { return !s.imagined && s.Machine.OS == os }

// KnowsHardware reports whether the GPUs were found, so that their kernel driver and device files can be looked at,
// as can the processor. If not, the models of the GPUs and the driver's version are all that is known.
func (s *System) KnowsHardware() bool { return !s.imagined }

// KnowsSoftware reports whether the system's own libraries, programs, toolkits and users are at hand.
// If not, a library that a build does not ship is a requirement, and is not missing.
func (s *System) KnowsSoftware() bool { return !s.imagined }

// Host returns the process of a program, or for "" of any program, that is about to open a library.
// Where the system's software is not known, it finds libraries only in the shipped folders.
func (s *System) Host(program string, shipped []string) *loader.Process {
	if s.imagined {
		process := s.Loader.Isolated(shipped)
		if program != "" {
			process.Open(program, loader.OpenOptions{Global: true, Keep: true})
		}
		return process
	}
	process, _ := s.Loader.Start(program)
	return process
}
