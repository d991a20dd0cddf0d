package system

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/probe"
	"github.com/gpuready/gpuready/report"
)

// A Stack is one API's way to the GPUs, as one process sees it. Each list of
// GPUs is what is left of the one before it.
type Stack struct {
	API report.API
	// Present are the GPUs that the API is meant for.
	Present []*GPU
	// Granted are those that its kernel driver holds and that were not given to another container or job.
	Granted []*GPU
	// Visible are those that the variables leave, in the order that a program sees them.
	Visible []*GPU
	// Filter is the last variable that narrowed the list, and BadItem the item in it that names no GPU.
	Filter, BadItem string

	// Library is the driver or loader library that the process gets, or nil.
	Library *loader.Library
	// Libcuda describes Library, for CUDA.
	Libcuda Libcuda
	// Driver is the version of NVIDIA's driver that decides what code loads. It may be zero.
	Driver compat.Version
	// Answer is what Library said when it was asked, or nil if it was not.
	Answer *probe.Outcome

	// selectors says how the API's visibility variable names each GPU.
	selectors map[*GPU]string
}

// Stack returns an API's stack for a process that gets library, which may be nil.
func (s *System) Stack(api report.API, library *loader.Library) *Stack {
	k := &Stack{API: api, Library: library, Present: s.Own(gpuapi.Of(api).Vendor), selectors: map[*GPU]string{}}
	if api == report.Metal {
		k.Present = s.metalGPUs()
	}
	k.Granted = lists.Where(k.Present, func(g *GPU) bool { return s.grants(api, g) })
	// Some schedulers hand GPUs out by the mode of their nodes.
	closed := func(g *GPU) bool { return g.Node != "" && errors.Is(s.Machine.Usable(s.Node(g.Node)), syscall.EACCES) }
	if open := lists.Without(k.Granted, closed); len(open) > 0 {
		k.Granted = open
	}
	k.Visible = k.Granted
	switch api {
	case report.CUDA:
		if library != nil && s.KnowsSoftware() {
			k.Libcuda = s.Libcuda(library)
		}
		k.Driver = cmp.Or(k.Libcuda.Version, s.Module.Version)
		s.filterCUDA(k)
	case report.ROCm:
		s.filterROCm(k)
	}
	if library != nil {
		s.applyAnswer(k)
	}
	return k
}

func (s *System) filterCUDA(k *Stack) {
	if s.Machine.Getenv("CUDA_DEVICE_ORDER") != "PCI_BUS_ID" {
		// The driver puts the fastest first, by a measure that it does not publish.
		k.Visible = lists.Sorted(k.Visible, func(a, b *GPU) int { return b.SM - a.SM })
	}
	for i, gpu := range k.Visible {
		k.selectors[gpu] = cmp.Or(gpu.UUID, strconv.Itoa(i))
	}
	s.filter(k, "CUDA_VISIBLE_DEVICES", compat.CUDAVisible)
}

func inKFDOrder(gpus []*GPU) []*GPU {
	return lists.Sorted(gpus, func(a, b *GPU) int { return a.KFDNode - b.KFDNode })
}

func (s *System) filterROCm(k *Stack) {
	k.Visible = inKFDOrder(k.Visible)
	if !s.Is(machine.Windows) { // HIP does not run on ROCr there
		s.filter(k, "ROCR_VISIBLE_DEVICES", compat.ROCRVisible)
	}
	for i, gpu := range k.Visible {
		k.selectors[gpu] = strconv.Itoa(i)
	}
	variable := "HIP_VISIBLE_DEVICES"
	if _, set := s.Machine.LookupEnv(variable); !set {
		variable = "CUDA_VISIBLE_DEVICES"
	}
	s.filter(k, variable, compat.HIPVisible)
}

// filter applies a visibility variable, if it is set.
func (s *System) filter(k *Stack, variable string, apply func(string, []string) compat.Visible) {
	value, set := s.Machine.LookupEnv(variable)
	if !set || len(k.Visible) == 0 {
		return
	}
	uuids := lists.Map(k.Visible, func(g *GPU) string { return g.UUID })
	left := apply(value, uuids)
	// NVIDIA's files show no UUID until the GPU is first opened.
	unlisted := k.API == report.CUDA && strings.HasPrefix(left.Bad, "GPU-") && slices.Contains(uuids, "")
	if unlisted || left.MIG && slices.ContainsFunc(k.Visible, (*GPU).MayHaveMIG) {
		return
	}
	k.Visible = lists.Map(left.Devices, func(i int) *GPU { return k.Visible[i] })
	k.Filter, k.BadItem = variable, left.Bad
}

// Only returns the variable that leaves a program just these of the visible GPUs.
func (k *Stack) Only(gpus []*GPU) (variable, value string) {
	selectors := lists.Map(gpus, func(g *GPU) string {
		return cmp.Or(k.selectors[g], g.UUID, strconv.Itoa(slices.Index(k.Visible, g)))
	})
	return gpuapi.Of(k.API).Filters[0], strings.Join(selectors, ",")
}

// Reveal returns the variable that leaves a program one GPU, of those that the variables hide.
func (k *Stack) Reveal(gpu *GPU) (variable, value string) {
	if _, named := k.selectors[gpu]; !named && k.API == report.ROCm { // HIP never saw it
		return "ROCR_VISIBLE_DEVICES", strconv.Itoa(slices.Index(inKFDOrder(k.Granted), gpu))
	}
	return k.Only([]*GPU{gpu})
}

// Works reports whether the driver was asked and listed a GPU. That overrules
// whatever the files suggest.
func (k *Stack) Works() bool {
	return k.Answer != nil && slices.ContainsFunc(k.Answer.Devices, isHardware)
}
