// Package config finds Reel's folder and reads the settings in it.
//
//	home, err := config.FindHome(flag)
//	settings, _ := home.Settings()
//	err = settings.Check(config.UploadTable)
//
// A mistake in config.toml costs only the setting that it is in, so each part asks about the
// tables that bear on it. [Settings] is one reading of the file, which goroutines may share.
package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Home is the absolute path of Reel's folder.
type Home string

// FindHome returns the home that flag names, else $REEL_HOME, else the platform's data folder.
func FindHome(flag string) (Home, error) {
	dir := cmp.Or(flag, os.Getenv("REEL_HOME"))
	if data := os.Getenv("XDG_DATA_HOME"); dir == "" && filepath.IsAbs(data) {
		dir = filepath.Join(data, "reel")
	}
	if dir == "" {
		return UsualHome()
	}
	dir, err := filepath.Abs(dir)
	return Home(dir), err
}

// UsualHome returns the home that is found when no variable names another.
func UsualHome() (Home, error) {
	user, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w; set REEL_HOME or pass --home", err)
	}
	dir := filepath.Join(user, ".local", "share", "reel")
	if runtime.GOOS == "darwin" {
		dir = filepath.Join(user, "Library", "Application Support", "reel")
	}
	dir, err = filepath.Abs(dir)
	return Home(dir), err
}

// ExpandUser puts the user's home for a leading ~, $HOME or ${HOME}.
func ExpandUser(path string) string {
	first, _, _ := strings.Cut(path, "/")
	if first == "~" || first == "$HOME" || first == "${HOME}" {
		return os.Getenv("HOME") + path[len(first):]
	}
	return path
}

// Spool returns the folder of the home's own spool.
func (h Home) Spool() string { return filepath.Join(string(h), "spool") }

// Store returns the folder of the store.
func (h Home) Store() string { return filepath.Join(string(h), "store") }

// Config returns the path of the settings.
func (h Home) Config() string { return filepath.Join(string(h), "config.toml") }
