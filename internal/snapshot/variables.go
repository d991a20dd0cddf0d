package snapshot

import (
	"maps"
	"slices"

	"github.com/gpuready/gpuready/internal/backend"
	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/scrub"
	"github.com/gpuready/gpuready/internal/system"
)

// AskVariables puts among a recording's variables those that the rules read only for some builds,
// since a later question may need them.
func (r *Recording) AskVariables() {
	names := []string{
		"HOME", "PATH", "LD_LIBRARY_PATH", "LD_PRELOAD", "LD_BIND_NOW", "GLIBC_TUNABLES",
		"GPUREADY_BACKEND", "CONDA_PREFIX", "LOADEDMODULES", "NCCL_SHM_DISABLE",
	}
	for _, api := range gpuapi.All {
		names = slices.Concat(names, api.Toolkit.Variables, api.Filters, api.Variables)
	}
	for _, family := range backend.Families {
		names = append(names, family.Variables...)
	}
	for _, name := range names {
		r.Machine.Getenv(name)
	}
}

// onlyWhetherSet are the variables whose values the rules do not read.
var onlyWhetherSet = []string{
	"KUBERNETES_SERVICE_HOST", "APPTAINER_CONTAINER", "SINGULARITY_CONTAINER", "INVOCATION_ID",
}

// variables keeps those that a rule asked for.
func (b *builder) variables(asked map[string]string) map[string]string {
	kept := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(asked)) {
		value := asked[name]
		switch part, ofScheduler := system.SchedulerValue(name, value); {
		case scrub.IsSecretName(name):
		case slices.Contains(onlyWhetherSet, name) && value != "":
			kept[name] = "set"
		case ofScheduler:
			kept[name] = part
		default:
			kept[name] = b.text(value)
		}
	}
	return kept
}
