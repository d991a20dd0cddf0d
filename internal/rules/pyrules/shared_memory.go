package pyrules

import (
	"fmt"
	"slices"

	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/advice"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

// sharedMemoryPerGPU is about the least that NCCL takes. Each connection has buffers of 9.2 MiB, and a ring and a tree
// on two channels make six connections to a GPU.
const sharedMemoryPerGPU = 64 << 20

var sharedMemorySmall = &rules.Rule{
	Code:     "shared-memory-small",
	For:      rules.OnLinux,
	Severity: report.Warning,
	Explanation: "NCCL and RCCL pass data through /dev/shm between GPUs that cannot reach each other directly, and a " +
		"container gets only 64 MiB of it unless it asks. A job on several GPUs then fails as it starts, with " +
		`"failed to extend /dev/shm/nccl-" or a bus error. Work on one GPU is not affected.`,
	Examine: func(e *rules.Exam) []rules.Finding {
		s := e.System
		if s.Image != nil || e.Machine.Getenv("NCCL_SHM_DISABLE") == "1" { // an image's is chosen when it is started
			return nil
		}
		size := s.SharedMemory().Size
		var users []*python.Package
		var gpus []*system.GPU
		var library string
		for _, c := range e.Packages {
			reached := lists.AppendNew(nil, e.Reachable[c]...)
			if size == 0 || len(reached) < 2 || size >= uint64(len(reached))*sharedMemoryPerGPU {
				continue
			}
			if name := collectivesOf(asPackage(c)); name != "" {
				users, gpus, library = append(users, asPackage(c).Package.Package), reached, name
			}
		}
		if users == nil {
			return nil
		}
		return []rules.Finding{{
			Packages: users, Subject: []string{"/dev/shm"},
			Message: fmt.Sprintf("/dev/shm holds only %s, which %s can fill when %s works on these %s together",
				words.Bytes(size), library, users[0].Name, words.Count(len(gpus), "GPU")),
			// NCCL's guide asks for one gibibyte. Loaders of data in other processes want room there too.
			Fixes: []rules.Fix{advice.GrowSharedMemory(s, len(gpus))},
		}}
	},
}

// collectivesOf returns "NCCL" or "RCCL" if a package links it, or brings it in order to open it later.
func collectivesOf(c packageCase) string {
	var files []string
	for _, library := range c.Libraries() {
		files = append(files, library.Path)
	}
	for _, p := range c.Package.WithDependencies() {
		files = append(files, lists.Map(p.Libraries, func(l python.Library) string { return l.Path })...)
	}
	names := lists.Map(files, func(file string) string { return gpulib.Of(file).Component })
	return lists.First([]string{"NCCL", "RCCL"}, func(name string) bool { return slices.Contains(names, name) })
}
