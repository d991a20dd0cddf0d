// Package onnxruntime proves ONNX Runtime's execution providers through its C API, inside the probe's child.
package onnxruntime

import (
	"slices"

	"github.com/gpuready/gpuready/internal/probe/native"
	"github.com/gpuready/gpuready/internal/probe/wire"
	"github.com/gpuready/gpuready/report"
)

// Prove runs the model on each of a provider's devices.
func Prove(s *native.Session, request wire.Request) error {
	s.Must(native.Setenv("ORT_DISABLE_TELEMETRY", "1")) // a test is nothing to report to Microsoft
	a := Open(s, s.Open(request.Library))
	a.Step("starting ONNX Runtime")
	env := a.create(createEnv, logErrors, native.CString("gpuready"))
	a.call(disableTelemetryEvents, env)

	count, kind := max(request.Devices, 1), report.Discrete // until its driver says otherwise
	if request.Provider.Library != "" {
		devices := a.devicesOf(env, request.Provider)
		// An application takes the first that is not hidden, so another that works would prove nothing.
		count, request.Provider.Name = min(count, len(devices)), s.Result.Provider
		if count > 0 && a.isCPU(devices[0]) {
			kind = report.Processor
		}
	}
	s.AddDevices(int32(count))
	for i := range s.Result.Devices {
		s.Result.Devices[i].Type = kind
		if !slices.Contains(request.Skip, s.Result.Devices[i].Handle) {
			s.Test(i, func() error { return a.test(env, request.Provider, i) })
		}
	}
	return nil
}

func (a API) test(env uintptr, provider report.Provider, device int) error {
	a.Step("making a session's options")
	options := a.create(createSessionOptions)
	a.call(setIntraOpNumThreads, options, 1)
	if provider.Name != CPUProvider { // or a provider that cannot take the model would leave it to the CPU, and pass
		a.call(addSessionConfigEntry, options, native.CString("session.disable_cpu_ep_fallback"), native.CString("1"))
	}
	a.Append(env, options, provider, device)

	a.Step("making a session with " + provider.Name)
	p := newProblem()
	model := p.model()
	session := a.create(createSessionFromArray, env, native.Slice(model), uintptr(len(model)), options)

	a.Step("running a model with " + provider.Name)
	const floatSize = 4
	input := a.create(createTensorWithDataAsOrtValue, a.create(createCPUMemoryInfo, 0, 0),
		native.Slice(p.image.numbers), uintptr(floatSize*len(p.image.numbers)),
		native.Slice(p.image.shape), uintptr(len(p.image.shape)), typeFloat)
	names := func(t tensor) uintptr { return native.Ptr(new(native.CString(t.name))) }
	output := a.create(run, session, 0, names(p.image), native.Ptr(&input), 1, names(p.scores), 1)
	got := native.Copy[float32](a.create(getTensorMutableData, output), len(p.scores.numbers))
	return a.Compare("the model", got, p.scores.numbers)
}
