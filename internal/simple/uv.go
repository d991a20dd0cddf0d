package simple

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/gpuready/gpuready/internal/fetch"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/words"
)

// uvConfig is uv.toml, or the table tool.uv of a pyproject.toml.
type uvConfig struct {
	Default    string   `toml:"index-url"`
	Extra      []string `toml:"extra-index-url"`
	FindLinks  []string `toml:"find-links"`
	NoIndex    bool     `toml:"no-index"`
	Strategy   string   `toml:"index-strategy"`
	Insecure   []string `toml:"allow-insecure-host"`
	Prerelease string
	Index      []struct {
		Name, URL, Format string
		Default, Explicit bool
	}
	Pip  *uvConfig
	Tool struct{ UV *uvConfig }
}

// OfUV reads uv's variables and files, as it would in a folder. The first to set something wins, and lists are joined.
func OfUV(dir string) Settings {
	s := Settings{
		Default:   withLogin(cmp.Or(os.Getenv("UV_DEFAULT_INDEX"), os.Getenv("UV_INDEX_URL"))),
		Extra:     lists.Map(strings.Fields(os.Getenv("UV_INDEX")+" "+os.Getenv("UV_EXTRA_INDEX_URL")), withLogin),
		FindLinks: words.SplitAny(os.Getenv("UV_FIND_LINKS"), ","), Strategy: os.Getenv("UV_INDEX_STRATEGY"),
		Pre: os.Getenv("UV_PRERELEASE") == "allow", Constraints: strings.Fields(os.Getenv("UV_CONSTRAINT")),
		Network: fetch.Settings{
			TrustedHosts: strings.Fields(os.Getenv("UV_INSECURE_HOST")), Timeout: seconds(os.Getenv("UV_HTTP_TIMEOUT")),
		},
	}
	add := func(file string) bool { return s.addUV(fetch.ReadSettings(file), file) }
	if named := os.Getenv("UV_CONFIG_FILE"); named != "" || isTrue(os.Getenv("UV_NO_CONFIG")) {
		add(named)
	} else {
		for _, files := range uvFiles(dir) {
			lists.Find(files, add)
		}
	}
	s.Strategy = cmp.Or(s.Strategy, firstIndex)
	return s
}

// uvFiles returns the places of the project's, the user's and the system's file. Of each kind, the first counts.
func uvFiles(dir string) [][]string {
	var project []string
	dir, _ = filepath.Abs(dir)
	for below := ""; dir != below; below, dir = dir, filepath.Dir(dir) {
		project = append(project, filepath.Join(dir, "uv.toml"), filepath.Join(dir, "pyproject.toml"))
	}
	user, system := userConfigFolder(), systemConfigFolders()
	if runtime.GOOS == "windows" {
		user, system = os.Getenv("APPDATA"), []string{os.Getenv("ProgramData")}
	}
	fileIn := func(folder string) string { return filepath.Join(folder, "uv", "uv.toml") }
	return [][]string{project, {fileIn(user)}, lists.Map(system, fileIn)}
}

// addUV adds what a file sets, and reports whether it is one of uv's. uv itself will say what is wrong with one.
func (s *Settings) addUV(text []byte, file string) bool {
	config := &uvConfig{}
	if len(text) == 0 || toml.Unmarshal(text, config) != nil {
		return false
	} else if filepath.Base(file) == "pyproject.toml" {
		config = config.Tool.UV
	}
	if config == nil {
		return false
	}
	whole := func(address string) string { return fetch.AddressOf(address, filepath.Dir(file)) }
	for _, c := range lists.Where([]*uvConfig{config.Pip, config}, func(c *uvConfig) bool { return c != nil }) {
		for _, index := range c.Index {
			switch address := withLogin(index.Name + "=" + whole(index.URL)); {
			case index.Explicit:
				s.logins = append(s.logins, address)
			case index.Format == "flat":
				s.FindLinks = append(s.FindLinks, address)
			case index.Default:
				s.Default = cmp.Or(s.Default, address)
			default:
				s.Extra = append(s.Extra, address)
			}
		}
		if c.Default != "" {
			s.Default = cmp.Or(s.Default, whole(c.Default))
		}
		s.Extra = append(s.Extra, lists.Map(c.Extra, whole)...)
		s.FindLinks = append(s.FindLinks, lists.Map(c.FindLinks, whole)...)
		s.Strategy, s.NoIndex = cmp.Or(s.Strategy, c.Strategy), s.NoIndex || c.NoIndex
		s.Pre, s.Network.TrustedHosts = s.Pre || c.Prerelease == "allow", append(s.Network.TrustedHosts, c.Insecure...)
	}
	return true
}

// withLogin turns uv's "name=URL" into the URL, with the credentials that its variables hold for that name.
func withLogin(index string) string {
	name, address, isNamed := strings.Cut(index, "=")
	if !isNamed || strings.Contains(name, "/") {
		return index
	}
	variable := "UV_INDEX_" + strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name))
	user, password := os.Getenv(variable+"_USERNAME"), os.Getenv(variable+"_PASSWORD")
	if at, err := url.Parse(address); err == nil && user+password != "" {
		at.User = url.UserPassword(user, password)
		return at.String()
	}
	return address
}
