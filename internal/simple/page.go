package simple

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"net/url"
	"path"
	"strings"

	"golang.org/x/net/html"
)

// A File is a wheel or a source archive.
type File struct {
	Name, URL, SHA256, RequiresPython string
	Size                              int64
	Yanked                            bool
}

// filesOn returns those that a page lists, with whole addresses. Only a page on this machine may lead to a file on it.
func filesOn(page []byte, isJSON bool, address *url.URL) (files []File, err error) {
	var listed []File
	var base string
	if !isJSON {
		listed, base = filesInHTML(page)
	} else if listed, err = filesInJSON(page); err != nil {
		return nil, err
	}
	from, err := address.Parse(base)
	if err != nil {
		return nil, errors.New("its base is not a URL")
	}
	for _, f := range listed {
		at, err := from.Parse(f.URL)
		if err != nil || at.Scheme != "http" && at.Scheme != "https" && at.Scheme != address.Scheme {
			continue
		} else if hash, isHash := strings.CutPrefix(at.Fragment, "sha256="); isHash {
			f.SHA256 = hash
		}
		at.Fragment = ""
		f.URL, f.Name = at.String(), path.Base(at.Path)
		files = append(files, f)
	}
	return files, nil
}

func filesInJSON(page []byte) (files []File, _ error) {
	var project struct {
		Files []struct {
			URL            string
			Hashes         map[string]string
			RequiresPython string `json:"requires-python"`
			Size           int64
			Yanked         any // true, or the reason
		}
	}
	err := json.Unmarshal(page, &project)
	for _, f := range project.Files {
		files = append(files, File{
			URL: f.URL, SHA256: f.Hashes["sha256"], RequiresPython: f.RequiresPython, Size: f.Size,
			Yanked: f.Yanked != nil && f.Yanked != false,
		})
	}
	return files, err
}

// filesInHTML also returns the address in <base>, or "".
func filesInHTML(page []byte) (files []File, base string) {
	for tokens := html.NewTokenizer(bytes.NewReader(page)); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		if len(token.Attr) == 0 || token.Data != "a" && token.Data != "base" {
			continue
		}
		var f File
		for _, attribute := range token.Attr {
			switch attribute.Key {
			case "href":
				f.URL = attribute.Val
			case "data-requires-python":
				f.RequiresPython = attribute.Val
			case "data-yanked":
				f.Yanked = true
			}
		}
		if token.Data == "a" {
			files = append(files, f)
		} else {
			base = cmp.Or(base, f.URL)
		}
	}
	return files, base
}
