//go:build conformance && linux

package applications

import (
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ebitengine/purego"

	"github.com/gpuready/gpuready"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/probe"
	"github.com/gpuready/gpuready/internal/probe/wire"
	"github.com/gpuready/gpuready/internal/testkit"
	"github.com/gpuready/gpuready/report"
)

// appendProviders does what an application does with a plan, through its own binding of the C API.
func appendProviders(loaded *gpuready.Loaded) error {
	const createEnv, createSessionOptions, errorsOnly, version = 3, 10, 3, 14
	var base func() *[2]uintptr
	var getAPI func(version uint32) *[11]uintptr
	var newEnv func(level int32, name string, env *uintptr) uintptr
	var newOptions func(options *uintptr) uintptr
	purego.RegisterLibFunc(&base, loaded.Backend, "OrtGetApiBase")
	purego.RegisterFunc(&getAPI, base()[0])
	purego.RegisterFunc(&newEnv, getAPI(version)[createEnv])
	purego.RegisterFunc(&newOptions, getAPI(version)[createSessionOptions])
	var env, options uintptr
	if newEnv(errorsOnly, "test", &env) != 0 || newOptions(&options) != 0 {
		return errors.New("ONNX Runtime did not start")
	}
	// A second session finds the plug-in registered.
	var again uintptr
	newOptions(&again)
	return errors.Join(loaded.AppendProviders(env, options), loaded.AppendProviders(env, again))
}

func wantProviders(t *testing.T, answer *report.Pick, env []string, names ...string) {
	t.Helper()
	plan := answer.Selected
	short := func(p report.Provider) string { return strings.TrimSuffix(p.Name, "ExecutionProvider") }
	if plan == nil || answer.Family != report.ONNXRuntime || plan.Proof != report.Computed || !slices.Equal(lists.Map(plan.Providers, short), names) {
		t.Fatalf("want %q: %s", names, show(answer))
	}
	if _, err := run(t, job{Plan: plan}, append(env, "ORT_DISABLE_TELEMETRY=1")...); err != nil {
		t.Error(err)
	}
}

func TestTheCPUProviderComputesInEachLayout(t *testing.T) {
	wheel, npm := testkit.Specimen(t, "onnxruntime-wheel"), testkit.Specimen(t, "onnxruntime-npm")
	// Microsoft's archives and NuGet packages are on no registry that the tests use. These have their names.
	laid := testkit.EmptyRoot(t)
	const runtime = "/onnxruntime/capi/libonnxruntime.so.1.32.0"
	laid.Copy("/release/lib/libonnxruntime.so.1.32.0", wheel+runtime)
	laid.Link("/release/lib/libonnxruntime.so", "libonnxruntime.so.1.32.0")
	laid.Copy("/nuget/runtimes/linux-x64/native/libonnxruntime.so", wheel+runtime)
	laid.Copy("/nuget/runtimes/linux-arm64/native/libonnxruntime.so", npm+"/bin/napi-v6/linux/arm64/libonnxruntime.so.1")
	laid.Copy("/nuget/runtimes/win-x64/native/onnxruntime.dll", npm+"/bin/napi-v6/win32/x64/onnxruntime.dll")
	for _, dir := range append(specimens(t, "onnxruntime-conda onnxruntime-npm-old"), wheel, npm, laid.Dir+"/release", laid.Dir+"/nuget") {
		wantProviders(t, pick(t, among("", dir)), nil, "CPU")
	}
	wantProviders(t, pick(t, among("", testkit.Specimen(t, "onnxruntime-openvino"))), nil, "OpenVINO", "CPU")
}

// Only Debian 13 ships this provider, which has fewer operators than the others. It needs that system's glibc.
func TestOneDNNComputes(t *testing.T) {
	program := t.TempDir() + "/gpuready-pick"
	testkit.Run(t, "env", "CGO_ENABLED=0", "go", "build", "-o", program, testkit.Repository("cmd/gpuready-pick"))
	const enter = `cd "$0" && mkdir -p proc tmp && ln -sf usr/lib usr/lib64 . && mount -t proc proc proc && mount --rbind /dev dev &&
		mount --bind "${1%/*}" tmp && exec chroot . /tmp/gpuready-pick --no-cache /usr/lib`
	var answer report.Pick
	output := testkit.Run(t, "unshare", "--mount", "sh", "-c", enter, testkit.Specimen(t, "onnxruntime-debian")+"/root", program)
	testkit.Must(t, json.Unmarshal([]byte(output), &answer))
	if plan := answer.Selected; plan == nil || plan.Name != "dnnl" || plan.Proof != report.Computed {
		t.Errorf("got %s", output)
	}
}

// The npm package has WebGPU built in, and the wheel has it as a plug-in.
func TestWebGPUComputesOnLavapipe(t *testing.T) {
	testkit.Specimen(t, "drivers")
	env := []string{
		"VK_ICD_FILENAMES=" + testkit.Specimen(t, "lavapipe") + "/share/vulkan/icd.d/lvp_icd.x86_64.json",
		"ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER=1",
	}
	dirs := specimens(t, "onnxruntime-npm onnxruntime-wheel")
	for _, dir := range dirs {
		wantProviders(t, pick(t, among(report.Vulkan, dir), env...), env, "WebGpu", "CPU")
		wantProviders(t, pick(t, among("", dir), env...), env, "CPU")
	}
	// Debian's lavapipe lacks a feature that Dawn needs, and the session must not go on with the CPU.
	if answer := pick(t, among(report.Vulkan, dirs[0])); answer.Verdict != report.Fails {
		t.Errorf("got %s", show(answer))
	}
}

func TestTheCUDAProviderGetsTheTrueReason(t *testing.T) {
	stub := t.TempDir()
	testkit.Must(t, os.Symlink(testkit.Specimen(t, "driver-stub")+"/targets/x86_64-linux/lib/stubs/libcuda.so", stub+"/libcuda.so.1"))
	// The second folder has CUDA 12 and cuDNN.
	dirs := []string{testkit.Specimen(t, "onnxruntime-conda"), testkit.Specimen(t, "torch") + "/lib"}
	for folder, c := range map[string]struct{ reason, real string }{
		"":   {`libcuda.so.1 is not found`, "CUDA failure 35"},
		stub: {`stub`, "CUDA failure 34"},
		testkit.Specimen(t, "driver595") + "/cuda-compat": {`cuInit.*CUDA_ERROR_NO_DEVICE`, "CUDA failure 100"},
	} {
		env := "LD_LIBRARY_PATH=" + folder
		answer := pick(t, among("", dirs...), env)
		wantProviders(t, answer, []string{env}, "CPU")
		cuda := lists.First(answer.Candidates, func(c report.Candidate) bool { return c.API == report.CUDA })
		if len(cuda.Findings) != 1 || !regexp.MustCompile("no NVIDIA GPU.*"+c.reason).MatchString(cuda.Findings[0].Message) {
			t.Errorf("got %s", show(cuda))
		}
		// The provider itself loads, and says the same.
		host, err := probe.Self()
		testkit.Must(t, err)
		outcome := host.Run(t.Context(), wire.Request{
			Task: wire.ONNXRuntime, Library: answer.Selected.Path, Provider: report.Provider{Name: "CUDAExecutionProvider"},
		}, probe.Options{Env: []string{strings.Replace(env+":"+dirs[1], "=:", "=", 1)}})
		if !strings.Contains(show(outcome), c.real) {
			t.Errorf("want %q: %s", c.real, show(outcome.Devices))
		}
	}
}
