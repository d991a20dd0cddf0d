// Package ggml scores and proves ggml backends, inside the probe's child.
package ggml

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gpuready/gpuready/internal/probe/native"
	"github.com/gpuready/gpuready/internal/probe/wire"
)

// A backend has these only if it was built as a plug-in, with GGML_BACKEND_DL.
const (
	PlugInEntry = "ggml_backend_init"
	ScoreEntry  = "ggml_backend_score"
)

// newestAPI is the last GGML_BACKEND_API_VERSION whose structures we know.
const newestAPI = 2

// Score asks each library how well it suits this CPU. One that does not load,
// or has no score, is left out.
func Score(s *native.Session, request wire.Request) error {
	s.Result.Scores = map[string]int{}
	for _, path := range request.Libraries {
		if library, err := s.TryOpen(path); err == nil && library.Has(ScoreEntry) {
			s.Result.Scores[path] = score(s, library, path)
		}
	}
	return nil
}

func score(s *native.Session, library *native.Library, path string) int {
	s.Step(wire.FileStep("scoring", path))
	return int(int32(library.Call(ScoreEntry)))
}

// A backend is an open ggml backend. Its handle reaches libggml-base's functions too.
type backend struct {
	*native.Session
	*native.Library
	registry uintptr
	version  int32
}

// Prove loads a backend and its application, lists its devices and, if asked, computes on each.
func Prove(s *native.Session, request wire.Request) error {
	library := s.Open(request.Library)
	if library.Has(ScoreEntry) {
		points := score(s, library, request.Library)
		s.Result.Scores = map[string]int{request.Library: points}
		if points == 0 {
			return s.Fail(wire.Unsupported, 0, "it needs instructions that this CPU lacks")
		}
	}
	request.Entry = cmp.Or(request.Entry, PlugInEntry)
	b := &backend{Session: s, Library: library}
	devices, err := b.start(request.Entry)
	if err == nil && len(devices) > 0 {
		Join(s, library, request)
	}
	for i, device := range devices {
		record := &s.Result.Devices[i]
		if slices.Contains(request.Skip, record.Handle) {
			continue
		}
		b.locate(device, record)
		if request.Compute {
			s.Test(i, func() error { return b.test(device, record, request.Threads) })
		}
	}
	return err
}

// start fills in Result.Devices, and returns ggml's pointer for each.
func (b *backend) start(entry string) ([]uintptr, error) {
	b.Step("starting the backend")
	b.registry = b.Call(entry)
	if b.registry == 0 {
		return nil, b.Fail(wire.CallFailed, 0, entry+" returned no backend")
	}
	b.version = native.Read[int32](b.registry)
	if b.Has("ggml_version") {
		b.Result.Version = native.GoString(b.Call("ggml_version"))
	}

	b.Step("listing devices")
	count := b.Call("ggml_backend_reg_dev_count", b.registry)
	if count > native.MaxDevices {
		return nil, b.Fail(wire.CallFailed, 0, fmt.Sprintf("the backend claims %d devices", count))
	}
	devices := make([]uintptr, count)
	for i := range count {
		devices[i] = b.Call("ggml_backend_reg_dev_get", b.registry, i)
		b.Result.Devices = append(b.Result.Devices, b.describe(devices[i]))
	}
	return devices, nil
}
