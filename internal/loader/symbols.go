package loader

import (
	"slices"

	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/parallel"
)

// Undefined returns the symbols that the libraries added by this load need and
// cannot find, as ldd -r does. A library or version that is missing takes its
// symbols with it, so look at Problems first.
func (l *Load) Undefined() []Problem {
	scope := union(l.process.global, l.Closure)
	found := parallel.Map(l.added, func(library *Library) []Problem {
		return l.process.platform.undefined(l, library, scope)
	})
	return slices.Concat(found...)
}

func (linux) undefined(l *Load, library *Library, scope []*Library) []Problem {
	if library.foreign {
		return nil
	}
	b := l.bind(library, scope)
	var problems []Problem
	for i, symbol := range b.missing {
		problem := Problem{
			Kind: MissingSymbol, Name: symbol.Name, NeededBy: library,
			Version: symbol.Version, From: symbol.Library, Lazy: l.lazy && b.uses[i] == object.WhenUsed,
		}
		problem.Provider = l.provider(library, symbol.Library)
		if problem.Provider != nil {
			problem.Path = problem.Provider.Path
		}
		problems = append(problems, problem)
	}
	return problems
}

// A binding is the outcome of looking up one file's imports. It holds for any
// scope that has its providers, as only whether a symbol exists matters here.
type binding struct {
	providers []*object.File
	missing   []object.Symbol
	uses      []object.Use // of the missing
}

type bindingKey struct {
	file *object.File
	musl bool
}

func (l *Load) bind(library *Library, scope []*Library) binding {
	r := resolver{musl: l.process.linker.isMusl()}
	// Its own needs are the likeliest providers.
	for _, candidate := range slices.Concat(library.Deps, scope) {
		// A program has a slot for each variable that it copies, but must find the original.
		if candidate != library || library.File.Kind != object.Program {
			r.files = append(r.files, candidate.File)
		}
	}
	known, key := l.process.system.m.Derived(), bindingKey{library.File, r.musl}
	if earlier, ok := known.Load(key); ok {
		if b := earlier.(binding); !slices.ContainsFunc(b.providers, r.lacks) {
			return r.retry(b)
		}
	}
	var missing []object.Symbol
	for symbol := range library.File.Imports() {
		if !symbol.Weak && !r.resolve(symbol) {
			missing = append(missing, symbol)
		}
	}
	b := binding{providers: slices.Clone(r.files[:r.used])}
	if missing != nil {
		for i, use := range library.File.Uses(missing) {
			if use != object.Unused {
				b.missing, b.uses = append(b.missing, missing[i]), append(b.uses, use)
			}
		}
	}
	known.Store(key, b)
	return b
}

// A resolver looks symbols up in some files, and keeps those that had one at the front.
type resolver struct {
	files []*object.File
	used  int
	musl  bool
}

func (r *resolver) lacks(file *object.File) bool { return !slices.Contains(r.files, file) }

// retry looks only for what an earlier binding missed.
func (r *resolver) retry(earlier binding) binding {
	var b binding
	for i, symbol := range earlier.missing {
		if !r.resolve(symbol) {
			b.missing, b.uses = append(b.missing, symbol), append(b.uses, earlier.uses[i])
		}
	}
	return b
}

func (r *resolver) resolve(symbol object.Symbol) bool {
	var query object.Query
	if r.musl {
		query = object.Default(symbol.Name)
	} else {
		query = object.Reference(symbol.Name, symbol.Version)
	}
	for i, file := range r.files {
		if file.Defines(query) {
			if i >= r.used {
				r.used++
			}
			copy(r.files[1:], r.files[:i])
			r.files[0] = file
			return true
		}
	}
	return false
}

func (l *Load) checkVersions(library *Library) {
	for _, need := range library.File.VersionNeeds {
		provider := l.provider(library, need.Library)
		if need.Weak || provider == nil || l.process.linker.accepts(provider.File, need, library.File) {
			continue
		}
		l.Problems = append(l.Problems, Problem{
			Kind: MissingVersion, Name: need.Version, NeededBy: library,
			Provider: provider, From: need.Library, Path: provider.Path,
		})
	}
}

// accepts reports whether glibc lets a provider meet a user's need. It only
// warns of a provider that defines no versions, but releases before 2.41 then abort
// on finding a versioned symbol in one that has no version table at all.
func (l *linker) accepts(provider *object.File, need object.VersionNeed, user *object.File) bool {
	if provider.VersionDefs != nil {
		return slices.Contains(provider.VersionDefs, need.Version)
	}
	if provider.IsAssumed() || provider.VersionNeeds != nil || l.libc != object.Glibc || l.from(allowsNoVersions) {
		return true
	}
	for symbol := range user.Imports() {
		if symbol.Version == need.Version && provider.Exports(symbol.Name) {
			return false
		}
	}
	return true
}

// provider returns the copy that a library got for one of its needs, or nil.
func (l *Load) provider(library *Library, name string) *Library {
	if dep, needed := library.provides[name]; needed {
		return dep
	}
	return l.process.known(name)
}
