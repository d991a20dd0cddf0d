package simple

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"gopkg.in/ini.v1"

	"github.com/gpuready/gpuready/internal/fetch"
	"github.com/gpuready/gpuready/internal/lists"
)

// OfPip reads pip's files and variables, for the environment at a prefix, which may be "".
func OfPip(prefix string) Settings {
	values := pipValues(lists.Map(pipFiles(prefix), fetch.ReadSettings))
	get := func(key string) string {
		return cmp.Or(os.Getenv("PIP_"+strings.ToUpper(strings.ReplaceAll(key, "-", "_"))), values[key])
	}
	links := lists.Map(strings.Fields(get("find-links")), func(at string) string { return fetch.AddressOf(at, ".") })
	return Settings{
		Default: get("index-url"), Extra: strings.Fields(get("extra-index-url")), FindLinks: links,
		NoIndex: isTrue(get("no-index")), Pre: isTrue(get("pre")), Constraints: strings.Fields(get("constraint")),
		Network: fetch.Settings{
			CertFile: get("cert"), ClientCert: get("client-cert"), Proxy: get("proxy"),
			TrustedHosts: strings.Fields(get("trusted-host")),
			Timeout:      seconds(cmp.Or(get("timeout"), get("default-timeout"))),
		},
	}
}

// pipFiles returns them in the order in which they override each other.
func pipFiles(prefix string) []string {
	name, system, user := "pip.conf", systemConfigFolders(), []string{inHome(".pip"), userConfigFolder() + "/pip"}
	for i, folder := range system[:len(system)-1] { // that in /etc has no folder of its own
		system[i] = folder + "/pip"
	}
	switch runtime.GOOS {
	case "windows":
		name, system = "pip.ini", []string{filepath.Join(os.Getenv("ProgramData"), "pip")}
		user = []string{inHome("pip"), filepath.Join(os.Getenv("APPDATA"), "pip")}
	case "darwin":
		system = []string{"/Library/Application Support/pip"}
		user = append(user, inHome("Library/Application Support/pip"))
	}
	named := os.Getenv("PIP_CONFIG_FILE")
	if strings.EqualFold(named, os.DevNull) {
		return nil
	} else if _, err := os.Stat(named); err == nil {
		user = nil
	}
	folders := lists.Where(slices.Concat(system, user, []string{prefix}), filepath.IsAbs)
	return append(lists.Map(folders, func(folder string) string { return filepath.Join(folder, name) }), named)
}

// pipValues returns what some files set for "pip install". That section of any file outranks [global] of all.
func pipValues(files [][]byte) map[string]string {
	values := map[string]string{}
	options := ini.LoadOptions{AllowPythonMultilineValues: true, IgnoreInlineComment: true, InsensitiveKeys: true}
	for _, section := range []string{"global", "install"} {
		for _, text := range lists.Where(files, func(text []byte) bool { return len(text) > 0 }) {
			if config, err := ini.LoadSources(options, text); err == nil { // pip itself will say what is wrong
				for key, value := range config.Section(section).KeysHash() {
					values[strings.ReplaceAll(key, "_", "-")] = strings.TrimSpace(value)
				}
			}
		}
	}
	return values
}
