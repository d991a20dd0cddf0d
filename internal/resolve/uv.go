package resolve

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/fetch"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/lockfile"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/plan"
	"github.com/gpuready/gpuready/internal/pypi"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/words"
)

// uv asks "uv pip compile", which names each file. That knows nothing of what is installed, so in an environment that
// has packages a dry run of "uv pip install" first says which would change.
type uv struct {
	Python
	program string
	// otherwise answers where uv is too old, or finds no Python at all.
	otherwise Resolver
}

func (uv) String() string { return "uv" }

var (
	uvWantsWheels = regexp.MustCompile("Wheels are required for `([^`]+)`")
	uvAdds        = regexp.MustCompile(` \+ ([^ =]+==\S+)`)
)

func (u uv) Resolve(ctx context.Context, request Request) (set plan.Set, err error) {
	r, err := newRun()
	if err != nil {
		return set, err
	}
	defer r.close()
	for {
		var complaints string
		set.Wheels, complaints, err = u.try(ctx, r, request, set.Unread)
		if err == nil {
			return set, nil
		} else if words.ContainsAny(complaints, "unexpected argument", "invalid value", "No interpreter found") {
			return u.otherwise.Resolve(ctx, request)
		}
		// A requirement that has only its source is left out, and the rest is asked again.
		before := len(set.Unread)
		for _, match := range uvWantsWheels.FindAllStringSubmatch(complaints, -1) {
			isNamed := func(text string) bool { r, _ := pypi.ParseRequirement(text); return r.Name == match[1] }
			if !slices.ContainsFunc(request.Requirements, isNamed) { // one that is has wheels, which clash
				set.Unread = lists.AppendNew(set.Unread, plan.Unread{Name: match[1], Why: plan.FromSource})
			}
		}
		if len(set.Unread) == before {
			return plan.Set{}, failure("uv", complaints, err, "No solution found when resolving dependencies")
		}
	}
}

func (u uv) try(ctx context.Context, r *run, request Request, unread []plan.Unread) ([]plan.Wheel, string, error) {
	common := slices.Concat([]string{"--no-build", "--no-python-downloads", "--no-progress"}, u.target(), u.indexes(r))
	never := lists.Map(unread, func(u plan.Unread) string { return u.Name + `; sys_platform == "never"` })
	limits := []string{"-c", r.file("constraints.txt", request.Constraints)}
	if len(never) > 0 { // the flag would hide the user's UV_OVERRIDE
		limits = append(limits, "--override", r.file("never.txt", never))
	}
	wanted := request.Requirements
	if u.Live && slices.ContainsFunc(u.Env.Packages, func(p *python.Package) bool { return p.Name != "pip" }) {
		args := []string{"pip", "install", "--dry-run", "--break-system-packages", "-r", r.file("wanted.txt", wanted)}
		for _, name := range request.Upgrade {
			args = append(args, "--upgrade-package", name)
		}
		_, said, err := r.call(ctx, u.program, slices.Concat(args, common, limits)...)
		if err != nil {
			return nil, said, err
		}
		wanted = lists.Where(wanted, func(text string) bool {
			direct, _ := pypi.ParseRequirement(text)
			return direct.URL != ""
		})
		for _, match := range uvAdds.FindAllStringSubmatch(said, -1) {
			wanted = append(wanted, match[1])
		}
		if limits = []string{"--no-deps"}; len(wanted) == 0 {
			return nil, "", nil
		}
	}
	args := []string{"pip", "compile", "--quiet", "--format", "pylock.toml", r.file("wanted.txt", wanted)}
	lock, complaints, err := r.call(ctx, u.program, slices.Concat(args, common, limits)...)
	if err != nil {
		return nil, complaints, err
	}
	set, err := lockfile.Pylock(lock, ".", lockfile.Choice{Platform: u.Platform})
	return set.Wheels, "", err
}

// target names the interpreter, or else the platform.
func (u uv) target() []string {
	if u.Live {
		return []string{"--python", u.Env.Interpreter}
	}
	on := u.Platform
	system := "manylinux_2_40"
	switch minor := on.Glibc.Minor(); { // it knows these, and each from 2.31 to 2.40
	case on.OS == machine.Windows:
		system = "pc-windows-msvc"
	case on.OS == machine.MacOS:
		system = "apple-darwin"
	case on.Musl:
		system = "unknown-linux-musl"
	case on.Glibc.IsZero() || minor > 40:
	case minor >= 31:
		system = fmt.Sprint("manylinux_2_", minor)
	case minor >= 28:
		system = "manylinux_2_28"
	default:
		system = "manylinux_2_17"
	}
	arch := strings.Replace(on.Arch, "x86-64", "x86_64", 1)
	return []string{"--python-version", pypi.FullPython(on), "--python-platform", arch + "-" + system}
}

// indexes makes uv look where the user's installer does. The addresses go in variables, which other users cannot read.
func (u uv) indexes(r *run) (args []string) {
	if !u.Live { // or it would take a Mac for an old one
		r.environ = append(r.environ, "MACOSX_DEPLOYMENT_TARGET="+recentMacOS)
	}
	unset := func(names ...string) {
		r.environ = lists.Without(r.environ, func(pair string) bool {
			name, _, _ := strings.Cut(pair, "=")
			return slices.Contains(names, name)
		})
	}
	unset("UV_TORCH_BACKEND") // with which uv would choose PyTorch's index by this machine's driver
	if u.UsesUV && !u.Named {
		return nil
	}
	s := u.Index.Settings
	unset("UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_DEFAULT_INDEX", "UV_FIND_LINKS")
	links := lists.Where(s.FindLinks, func(address string) bool {
		folder, isLocal := fetch.LocalPath(address)
		_, err := os.Stat(folder)
		return !isLocal || err == nil
	})
	for name, value := range map[string]string{
		"UV_DEFAULT_INDEX": s.Default, "UV_INDEX": strings.Join(s.Extra, " "),
		"UV_FIND_LINKS":    strings.Join(links, ","),
		"UV_INSECURE_HOST": strings.Join(s.Network.TrustedHosts, " "), "SSL_CERT_FILE": s.Network.CertFile,
		"HTTPS_PROXY": s.Network.Proxy, "HTTP_PROXY": s.Network.Proxy,
	} {
		if value != "" {
			r.environ = append(r.environ, name+"="+value)
		}
	}
	if !u.UsesUV { // it stands in for pip, which knows nothing of uv's settings
		unset("UV_CONFIG_FILE", "UV_EXCLUDE_NEWER", "UV_RESOLUTION", "UV_PRERELEASE", "UV_OVERRIDE", "UV_EXCLUDE")
		args = []string{"--no-config", "--index-strategy", "unsafe-best-match"}
	}
	if s.NoIndex {
		args = append(args, "--no-index")
	}
	if s.Pre {
		args = append(args, "--prerelease", "allow")
	}
	return args
}
