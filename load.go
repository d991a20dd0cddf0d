package gpuready

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/probe/ggml"
	"github.com/gpuready/gpuready/internal/probe/native"
	"github.com/gpuready/gpuready/internal/probe/onnxruntime"
	"github.com/gpuready/gpuready/internal/probe/wire"
	"github.com/gpuready/gpuready/report"
)

// Loaded has the handles of a plan's libraries, as dlopen or LoadLibrary returns them. They stay open.
type Loaded struct {
	// Backend is the plan's Path, and CPU its CPU backend or 0.
	Backend, CPU uintptr
	// Then has one for each of the plan's Then. The last is that of libllama or libwhisper.
	Then []uintptr

	providers []report.Provider
	path      string
}

// Load follows a plan in this process. It sets the variables, opens the libraries, registers ggml's backends and
// initialises llama.cpp, so that a model can be loaded next. Call it before anything else starts the GPU's driver.
// A process can follow only one plan, though it may do so again.
//
// Unlike the other calls, it runs foreign code in the caller's process. That is safe as far as the plan was proved.
func Load(plan *report.Plan) (*Loaded, error) {
	switch {
	case plan == nil:
		return nil, errors.New("there is no plan to follow, since no backend was selected")
	case plan.Hosted:
		return nil, fmt.Errorf("%s can be opened only by the program that it is made for", plan.Path)
	case !native.Available:
		return nil, errors.New("this static build cannot load a library")
	}
	loaded := &Loaded{providers: plan.Providers, path: plan.Path}
	err := inThisProcess(func(s *native.Session) error {
		for key, value := range plan.Env {
			s.Must(native.Setenv(key, value))
		}
		for _, library := range plan.Preload {
			s.Open(library)
		}
		backend := s.Open(plan.Path)
		loaded.Backend = backend.Handle()
		if plan.Entry != "" || len(plan.Then) > 0 { // the plan is for ggml
			open := ggml.Join(s, backend, wire.Request{Library: plan.Path, CPU: plan.CPU, Then: plan.Then})
			handle := func(path string) uintptr { return open[path].Handle() }
			loaded.CPU, loaded.Then = handle(plan.CPU), lists.Map(plan.Then, handle)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("following the plan for %s: %w", plan.Name, err)
	}
	return loaded, nil
}

// AppendProviders adds a plan's providers, each on its first device, to ONNX Runtime's OrtSessionOptions.
// Plug-ins are registered with the OrtEnv.
func (l *Loaded) AppendProviders(env, options uintptr) error {
	if len(l.providers) == 0 {
		return errors.New("the plan is not for ONNX Runtime")
	}
	return inThisProcess(func(s *native.Session) error {
		api := onnxruntime.Open(s, s.Open(l.path))
		for _, provider := range l.providers {
			api.Append(env, options, provider, 0)
		}
		return nil
	})
}

func inThisProcess(work func(*native.Session) error) error {
	runtime.LockOSThread() // the loader's last error belongs to one thread
	defer runtime.UnlockOSThread()
	return native.Here(work)
}
