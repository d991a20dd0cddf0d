package onnxruntime

import (
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/probe/native"
	"github.com/gpuready/gpuready/internal/probe/wire"
	"github.com/gpuready/gpuready/report"
)

const (
	// ProviderSuffix ends the name of each of ONNX Runtime's own providers.
	ProviderSuffix = "ExecutionProvider"
	// CPUProvider ends every session's list, whether or not it is appended.
	CPUProvider = "CPU" + ProviderSuffix
	// DeviceType is OpenVINO's option, which is CPU or GPU.
	DeviceType = "device_type"
)

// Appender returns the function that appends a provider. A runtime exports it only if it was built with the provider.
func Appender(provider string) string {
	short := strings.TrimSuffix(provider, ProviderSuffix)
	if short == "Dml" {
		short = "DML"
	}
	return "OrtSessionOptionsAppendExecutionProvider_" + short
}

// Append adds a provider, on one of its devices, to a session's options.
func (a API) Append(env, options uintptr, provider report.Provider, device int) {
	a.Step("adding " + provider.Name)
	var keys, values []uintptr
	for key, value := range provider.Options {
		keys, values = append(keys, native.CString(key)), append(values, native.CString(value))
	}
	settings := []uintptr{native.Slice(keys), native.Slice(values), uintptr(len(keys))}
	switch {
	case provider.Name == CPUProvider:
	case provider.Library != "":
		devices := a.devicesOf(env, provider)
		if device >= len(devices) {
			a.Must(a.Fail(wire.CallFailed, 0, "the plug-in lists no such device"))
		}
		a.call(appendExecutionProviderV2,
			append([]uintptr{options, env, native.Ptr(&devices[device]), 1}, settings...)...)
	case provider.Name == "OpenVINO"+ProviderSuffix:
		a.call(appendExecutionProviderOpenVINO, append([]uintptr{options}, settings...)...)
	case provider.Name == "WebGpu"+ProviderSuffix:
		a.call(appendExecutionProvider, append([]uintptr{options, native.CString("WebGPU")}, settings...)...)
	default: // CoreML and oneDNN take flags where the others take a device, and 0 suits all
		a.check(a.library.Call(Appender(provider.Name), options, uintptr(device)))
	}
}

// devicesOf returns the OrtEpDevice of each device that a plug-in serves, and registers it if need be. Unless its
// options name a type, the CPU counts only if there is no other. A plug-in names itself, which is left in the result.
func (a API) devicesOf(env uintptr, plugIn report.Provider) []uintptr {
	all, name := a.devices(env), plugIn.Name
	isOwn := func(device uintptr) bool { return a.providerOf(device) == name }
	if before := all; !slices.ContainsFunc(before, isOwn) {
		a.Step(wire.FileStep("registering", plugIn.Library))
		a.call(registerExecutionProviderLibrary, env, native.CString(plugIn.Name), native.SystemString(plugIn.Library))
		if all = lists.Except(a.devices(env), before); len(all) > 0 {
			name = a.providerOf(all[0]) // OpenVINO's lists each device again, under other names
		}
	}
	a.Result.Provider = name
	own := lists.Where(all, isOwn)
	if named := plugIn.Options[DeviceType]; named != "" {
		return lists.Where(own, func(device uintptr) bool { return a.typeOf(device) == named })
	}
	if accelerators := lists.Without(own, a.isCPU); len(accelerators) > 0 {
		return accelerators
	}
	return own
}

func (a API) devices(env uintptr) (devices []uintptr) {
	var first, count uintptr
	a.call(getEpDevices, env, native.Ptr(&first), native.Ptr(&count))
	return native.Copy[uintptr](first, int(min(count, native.MaxDevices)))
}

func (a API) providerOf(device uintptr) string {
	return native.GoString(a.value(epDeviceEpName, device))
}

// typeOf returns CPU, GPU or NPU, or "" for a later kind.
func (a API) typeOf(device uintptr) string {
	types := [...]string{"CPU", "GPU", "NPU"} // OrtHardwareDeviceType
	if i := uint32(a.value(hardwareDeviceType, a.value(epDeviceDevice, device))); int(i) < len(types) {
		return types[i]
	}
	return ""
}

func (a API) isCPU(device uintptr) bool { return a.typeOf(device) == "CPU" }
