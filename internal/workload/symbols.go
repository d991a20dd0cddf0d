package workload

import (
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/words"
)

// Undefined returns the symbols that nothing supplies. It is empty while a library is missing, since that one may hold
// them. An imagined machine's libraries are never at hand, so there only those count that the build itself should have.
// A Python package is judged with the libraries that it has, all but the driver's.
func (w *Workload) Undefined() []loader.Problem {
	var undefined []loader.Problem
	for _, load := range w.Loads {
		if !w.system.KnowsSoftware() && w.Package == nil {
			undefined = append(undefined, load.lostSymbols()...)
			continue
		}
		if len(load.Problems) > 0 && !load.Late {
			break
		}
		if len(load.Problems) == 0 {
			undefined = append(undefined, load.Undefined()...)
		}
	}
	return slices.DeleteFunc(undefined, func(p loader.Problem) bool {
		ofAbsentDriver := !w.system.KnowsSoftware() && w.Package != nil && mayBeOfDriver(p)
		return ofAbsentDriver || w.Borrowed[p.Name] != nil || w.HostSupplies != nil && w.HostSupplies(p.Name)
	})
}

// lostSymbols returns the undefined symbols that no library of the machine can be expected to have.
func (l Load) lostSymbols() []loader.Problem {
	switch {
	case l.Root == nil:
		return nil
	case l.Root.File.Format != object.ELF: // there each import names its library
		return l.Undefined()
	case len(l.Closure) == 1:
		return nil
	}
	// A library that was loaded earlier is in the closure, though what it lacks is not among this load's problems.
	var absent []string
	for _, library := range l.Closure {
		absent = append(absent, lists.Without(library.File.Needs, func(need string) bool {
			return slices.ContainsFunc(library.Deps, func(dep *loader.Library) bool {
				return dep.Name == need || dep.File.Soname == need || path.Base(dep.Path) == need
			})
		})...)
	}
	isVendors := func(name string) bool { return gpulib.Of(name).Product != 0 }
	isLibc := func(name string) bool { return strings.HasPrefix(name, "libc.") }
	others := lists.Without(absent, IsRuntime)
	return lists.Where(l.Undefined(), func(p loader.Problem) bool {
		switch {
		case p.Version != "":
			return p.Provider != nil
		case len(p.NeededBy.Deps) == 0 || mayBeOfRuntime(p.Name):
			return false
		case !slices.ContainsFunc(p.NeededBy.File.Needs, isLibc) && p.Name == strings.ToLower(p.Name):
			// Every process has the C library, so a file need not link it, as MKL's do not. Then memset has no version.
			return hasKin(p, others)
		case len(others) == 0, lists.All(others, isVendors) && !mayBeOfVendor(p.Name):
			return true
		}
		return hasKin(p, others)
	})
}

// mayBeOfRuntime knows what a file takes from the C and C++ runtimes without linking the part that has it, as many do
// with libpthread and libm. What it takes from a part that it does link has a version.
func mayBeOfRuntime(symbol string) bool {
	const mathematics = " acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 " +
		"expm1 fabs fdim floor fma fmax fmin fmod frexp hypot ilogb ldexp lgamma llrint llround log log10 log1p log2 " +
		"logb lrint lround modf nan nearbyint nextafter pow remainder rint round scalbn sin sincos sinh sqrt tan " +
		"tanh tgamma trunc cabs carg cimag conj cproj creal "
	isMathematics := func(name string) bool { // a c in front makes it complex
		return words.ContainsAny(mathematics, " "+name+" ", " "+strings.TrimPrefix(name, "c")+" ")
	}
	if mangled, ok := strings.CutPrefix(symbol, "_Z"); ok {
		// What is left of a name in std, or of operator new or delete, once the marks of its kind are gone.
		return words.HasAnyPrefix(strings.TrimLeft(mangled, "TIVNK"), "S", "n", "d", "9__gnu", "10__cxxabi")
	}
	return isMathematics(symbol) || isMathematics(symbol[:max(len(symbol)-1, 0)]) || words.HasAnyPrefix(symbol,
		"_", "pthread_", "sem_", "dl", "shm_", "aio_", "mq_", "timer_", "clock_", "fe", "GOMP_", "omp_", "openpty",
		"forkpty")
}

func mayBeOfVendor(symbol string) bool {
	return words.HasAnyPrefix(strings.ToLower(symbol),
		"_z", "cu", "nv", "nccl", "npp", "vk", "cl", "ze", "hip", "hsa", "roc", "rsmi", "amd", "miopen", "create",
		"getinfer")
}

// IsRuntime reports whether a library is part of glibc, or is one of GCC's own.
func IsRuntime(name string) bool {
	return IsOfGlibc(name) || words.HasAnyPrefix(name, "libstdc++.so", "libgcc_s.so", "libgomp.so", "libatomic.so")
}

// IsOfGlibc reports whether a library is part of glibc.
func IsOfGlibc(name string) bool {
	return strings.HasPrefix(name, "ld-linux") || slices.Contains([]string{
		"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1", "libutil.so.1", "libresolv.so.2",
		"libmvec.so.1",
	}, name)
}

// hasKin reports whether a symbol such as ggml_foo begins as a shipped library is named, and as no absent one is.
func hasKin(p loader.Problem, absent []string) bool {
	const shortest = 3
	prefix, _, isC := strings.Cut(strings.ToLower(p.Name), "_")
	prefix = strings.Replace(prefix, "gguf", "ggml", 1)
	isKin := func(name string) bool { return strings.HasPrefix(strings.ToLower(path.Base(name)), "lib"+prefix) }
	return isC && len(prefix) >= shortest && !slices.ContainsFunc(absent, isKin) &&
		slices.ContainsFunc(p.NeededBy.Deps, func(dep *loader.Library) bool { return isKin(dep.Name) })
}

// mayBeOfDriver reports whether a missing symbol is named as those of NVIDIA's driver are: cuLaunchKernelEx,
// nvmlInit_v2.
func mayBeOfDriver(p loader.Problem) bool {
	rest, ok := strings.CutPrefix(p.Name, "cu")
	return ok && rest != "" && rest[0] >= 'A' && rest[0] <= 'Z' || strings.HasPrefix(p.Name, "nvml")
}
