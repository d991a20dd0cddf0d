package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/probe/wire"
	"github.com/gpuready/gpuready/internal/system"
)

// AskDrivers puts a request to the driver of each stack, and stores the answers in the system.
func (p *Prober) AskDrivers(ctx context.Context, s *system.System, stacks []*system.Stack, request wire.Request) {
	jobs := DriverJobs(stacks, request)
	for _, j := range jobs {
		j.Hopeless = Hopeless(s, j.Stack)
	}
	p.RunAll(ctx, jobs)
	p.StoreAnswers(s, jobs)
}

// Hopeless reports whether the files show that a stack has no GPU, or that its loader has no driver for any.
func Hopeless(s *system.System, k *system.Stack) bool {
	if !gpuapi.Of(k.API).HasRegistry() {
		return len(k.Present) == 0 && s.SeesPCI && !s.WSL
	}
	// Reading the registry, and following each driver's needs, puts them among the things that a stored answer is
	// checked against. A driver that did not load leaves no trace in the child.
	drivers := lists.Where(s.RegistryOf(k).ICDs, func(icd system.ICD) bool { return icd.Library != "" })
	for _, icd := range drivers {
		s.Finds(icd.Library)
	}
	serves := func(gpu *system.GPU) bool {
		return slices.ContainsFunc(drivers, func(icd system.ICD) bool { return s.MayServe(icd, gpu) })
	}
	return len(drivers) == 0 || s.SeesPCI && !s.WSL && !slices.ContainsFunc(k.Present, serves)
}

// DriverJobs returns one job for each driver among the stacks.
func DriverJobs(stacks []*system.Stack, request wire.Request) (jobs []*Job) {
	for _, k := range stacks {
		repeated := func(other *Job) bool { return other.Stack.Library.File == k.Library.File }
		if k.Library != nil && !k.Libcuda.Stub && !slices.ContainsFunc(jobs, repeated) {
			request.Task = gpuapi.Of(k.API).Task
			request.Library, request.Preload = k.Library.Path, Dependencies(k.Library)
			jobs = append(jobs, &Job{Label: k.API.Title(), Request: request, Stack: k})
		}
	}
	return jobs
}

// RunAll does the jobs at the same time. A GPU in exclusive mode takes one
// process, so a job that found one busy gets another turn, alone.
func (p *Prober) RunAll(ctx context.Context, jobs []*Job) {
	var children sync.WaitGroup
	for _, j := range jobs {
		children.Go(func() { j.Outcome = p.Run(ctx, *j) })
	}
	children.Wait()
	busy := func(d wire.Device) bool { return d.Failure != nil && d.Failure.Kind == wire.Busy }
	for _, j := range jobs {
		if len(jobs) > 1 && slices.ContainsFunc(j.Outcome.Devices, busy) {
			j.Outcome = p.Run(ctx, *j)
		}
	}
}

// StoreAnswers tells a system what the drivers said in some finished jobs. That overrules its files.
func (p *Prober) StoreAnswers(s *system.System, drivers []*Job) {
	for _, j := range drivers {
		k := j.Stack
		s.Learn(k.API, k.Library, j.Outcome)
		if len(k.Granted) > 0 && !j.Hopeless && !s.Stack(k.API, k.Library).Works() {
			p.unsettle()
		}
	}
}

// FoundAnyway reports whether any process gets a library without being told where it is.
func FoundAnyway(library *loader.Library) bool {
	return slices.Contains([]string{
		loader.ViaCache, loader.ViaDefault, loader.ViaInterpreter, loader.ViaSystem, loader.ViaKnownDLLs,
		loader.ViaSystem32,
	}, library.Via)
}

// Dependencies returns what a library was linked with, dependencies first. Opening
// these first gives a child the copies that the library has in its workload.
func Dependencies(library *loader.Library) (files []string) {
	seen := map[*loader.Library]bool{library: true}
	var visit func(*loader.Library)
	visit = func(l *loader.Library) {
		for _, dep := range l.Deps {
			if !seen[dep] && !FoundAnyway(dep) {
				seen[dep] = true
				visit(dep)
				files = append(files, dep.Path)
			}
		}
	}
	visit(library)
	return files
}
