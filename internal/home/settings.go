package home

import (
	"bytes"
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/pelletier/go-toml/v2"
)

// Settings are config.toml, overridden by the environment: the key size in the
// table ring is also REEL_RING_SIZE.
type Settings struct {
	Ring struct {
		Size RingSize `toml:"size"`
	} `toml:"ring"`
	Overflow struct {
		Limit Size `toml:"limit"`
	} `toml:"overflow"`
	Record struct {
		Exclude Projects `toml:"exclude"`
	} `toml:"record"`
	Transcripts struct {
		Folders Paths `toml:"folders"`
	} `toml:"transcripts"`
	Flush struct {
		Spools Paths    `toml:"spools"`
		Idle   Duration `toml:"idle"`
	} `toml:"flush"`
	Upload Upload `toml:"upload"`
	Lake   struct {
		Enabled  bool     `toml:"enabled"`
		Interval Duration `toml:"interval"`
		Keep     Duration `toml:"keep"`
	} `toml:"lake"`
	Epitaph struct {
		Enabled bool `toml:"enabled"`
	} `toml:"epitaph"`
	Loki struct {
		URL       string `toml:"url"`
		Tenant    string `toml:"tenant"`
		Username  string `toml:"username"`
		Password  string `toml:"password"`
		LineLimit Size   `toml:"line_limit"`
	} `toml:"loki"`
	Doctor struct {
		Interval Duration `toml:"interval"`
		Grace    Duration `toml:"grace"`
	} `toml:"doctor"`
}

// Upload says where logs are uploaded. With no URL, they are not.
type Upload struct {
	URL        string   `toml:"url"`
	Endpoint   string   `toml:"endpoint"`
	Region     string   `toml:"region"`
	Recipients []string `toml:"recipients"`
	Interval   Duration `toml:"interval"`
}

// Paths are absolute once loaded. As written, they may start with ~/ or be relative to the home.
type Paths []string

// Defaults returns the settings of a home that has none.
func Defaults() (s Settings) {
	s.Ring.Size.Bytes = 64 << 20
	s.Overflow.Limit.Bytes = 1 << 30
	s.Flush.Idle.Duration = time.Minute
	s.Upload.Interval.Duration = 30 * time.Second
	s.Lake.Enabled, s.Lake.Interval.Duration, s.Lake.Keep.Duration = true, time.Hour, 7*24*time.Hour
	s.Epitaph.Enabled = true
	s.Doctor.Interval.Duration, s.Doctor.Grace.Duration = 10*time.Minute, 10*time.Minute
	return s
}

// Settings reads the home's settings. An error names the key and its line.
func (h Home) Settings() (Settings, error) {
	text, err := h.readConfig()
	if err != nil {
		return Defaults(), err
	}
	return h.settings(text, os.Getenv)
}

// readConfig takes a link that leads nowhere for settings that cannot be read, and not for none.
func (h Home) readConfig() ([]byte, error) {
	if _, err := os.Lstat(h.Config()); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	// os.Open would start the network poller in every hook.
	fd, err := syscall.Open(h.Config(), syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: h.Config(), Err: err}
	}
	file := os.NewFile(uintptr(fd), h.Config())
	defer file.Close()
	return io.ReadAll(file)
}

// Parse returns what config.toml would mean with that text, whatever the environment says.
func (h Home) Parse(text []byte) (Settings, error) {
	return h.settings(text, func(string) string { return "" })
}

func (h Home) settings(text []byte, environment func(string) string) (Settings, error) {
	s := Defaults()
	if len(text) > 0 {
		if err := decode(h.Config(), bytes.TrimPrefix(text, []byte("\xef\xbb\xbf")), &s); err != nil {
			return Defaults(), err
		}
	}
	for table, keys := range reflect.ValueOf(&s).Elem().Fields() {
		for key, value := range keys.Fields() {
			variable := strings.ToUpper("REEL_" + table.Tag.Get("toml") + "_" + key.Tag.Get("toml"))
			if err := h.finish(value.Addr().Interface(), environment(variable)); err != nil {
				return Defaults(), fmt.Errorf("%s: %w", variable, err)
			}
		}
	}
	return s, nil
}

// finish applies a setting's environment variable, and resolves its paths.
func (h Home) finish(setting any, override string) error {
	switch setting := setting.(type) {
	case encoding.TextUnmarshaler:
		if override != "" {
			return setting.UnmarshalText([]byte(override))
		}
	case *string:
		*setting = strings.TrimSpace(cmp.Or(override, *setting))
	case *bool:
		on, err := strconv.ParseBool(cmp.Or(override, strconv.FormatBool(*setting)))
		if *setting = on; err != nil {
			return fmt.Errorf("%q is neither true nor false", override)
		}
	case *[]string:
		if override != "" {
			*setting = strings.Fields(strings.ReplaceAll(override, ",", " "))
		}
	case *Projects: // the environment must not bring back what the file keeps out
		*setting = append(*setting, filepath.SplitList(override)...)
		*setting = slices.DeleteFunc(*setting, func(path string) bool { return path == "" })
		return h.finish((*Paths)(setting), "")
	case *Paths:
		if override != "" {
			*setting = filepath.SplitList(override)
		}
		for i, path := range *setting {
			if path = ExpandUser(path); !filepath.IsAbs(path) {
				path = filepath.Join(string(h), path)
			}
			(*setting)[i] = filepath.Clean(path)
		}
	}
	return nil
}

func decode(path string, text []byte, s *Settings) error {
	if bytes.IndexByte(text, 0) >= 0 {
		return fmt.Errorf("%s: has NUL bytes, as UTF-16 does; save it as UTF-8", path)
	}
	parse := func(text []byte) error {
		return toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(s)
	}
	err := parse(text)
	if err == nil {
		return nil
	}
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("%s: line %d: unknown setting %q", path, line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	lines := bytes.SplitAfter(text, []byte("\n"))
	line := 1
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ = bad.Position()
	} else {
		// The parser gives no position for a bare number that a setting refuses.
		for line < len(lines) && fmt.Sprint(parse(bytes.Join(lines[:line], nil))) != err.Error() {
			line++
		}
	}
	cause := strings.TrimPrefix(err.Error(), "toml: ")
	switch { // the parser's message for a wrong type is about Go
	case strings.HasSuffix(cause, "home.Paths"), strings.HasSuffix(cause, "home.Projects"), strings.HasSuffix(cause, "[]string"):
		cause = `must be a list, such as ["a", "b"]`
	case strings.Contains(cause, "struct"):
		cause = "the value has the wrong type"
	}
	source, _, _ := bytes.Cut(bytes.TrimSpace(lines[line-1]), []byte("AGE-SECRET-KEY-"))
	if at := bytes.Index(source, []byte("password")); at >= 0 {
		source = source[:at+len("password")]
	}
	return fmt.Errorf("%s: line %d: %#.80q: %s", path, line, source, cause)
}
