package backend

import (
	"strings"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/object"
)

// runtimeOf returns the RID of a file in .NET's runtimes/RID/native, as LLamaSharp's are, or "".
func runtimeOf(name string) string {
	parts := strings.Split(name, "/")
	for i := len(parts) - 3; i > 0; i-- {
		if parts[i-1] == "runtimes" && parts[i+1] == "native" {
			return parts[i]
		}
	}
	return ""
}

// runtime returns this machine's RID, such as linux-x64.
func (s *search) runtime() string {
	os := "linux"
	switch native, _ := s.Native(); {
	case native == machine.Windows:
		os = "win"
	case native == machine.MacOS:
		os = "osx"
	case s.Loader.Libc == object.Musl:
		os = "linux-musl"
	}
	return os + "-" + strings.Replace(s.arch(), "amd64", "x64", 1)
}

// arch names the machine's processor as Go does.
func (s *search) arch() string {
	_, arch := s.Native()
	switch arch {
	case "x86-64":
		return "amd64"
	case "aarch64":
		return "arm64"
	}
	return arch
}

// forThisRuntime leaves out the files of other RIDs, which a NuGet package ships side by side.
func (s *search) forThisRuntime(names []string) []string {
	own := s.runtime()
	return withoutForeign(names, func(name string) bool {
		rid := runtimeOf(name)
		return rid != "" && rid != own
	})
}

// forThisSystem also leaves out those whose content is for another system or processor, as npm ships them.
func (s *search) forThisSystem(names []string) []string {
	os, arch := s.Native()
	return withoutForeign(s.forThisRuntime(names), func(name string) bool {
		file, err := s.Machine.Object(name)
		return err == nil && (file.OS != string(os) || file.For(arch) == nil)
	})
}

// withoutForeign keeps them all if there are no others, so that their refusal says why.
func withoutForeign(names []string, foreign func(string) bool) []string {
	if kept := lists.Without(names, foreign); len(kept) > 0 {
		return kept
	}
	return names
}
