package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/reel/reel/internal/config"
)

const (
	// sweep is a shell's, so that a reel that is missing or cannot read its settings raises the notice too.
	// It is given reel, the home, and the command that shows the notice.
	sweep       = `reel=$0 home=$1; shift; "$reel" flush --once --home "$home"; "$reel" doctor --home "$home" || { "$@"; exit 1; }`
	noticeTitle = "Reel needs attention"
	noticeText  = "Sessions may be going unrecorded. Run: reel doctor"
	launchLabel = "io.github.reel.reel"
)

// Service is the daily sweep, as a systemd user unit or a launchd job.
type Service struct {
	Files []Change
	// stop makes the manager forget the old files, and start makes it take the new.
	stop, start [][]string
}

// AddService plans the sweep of a home by the program reel, for the platform goos.
func AddService(h config.Home, reel, goos string) (*Service, error) {
	if strings.ContainsFunc(reel+string(h), func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
		return nil, fmt.Errorf("%q or %q has a character that a service cannot be given; move it", reel, h)
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	arguments := []string{"/bin/sh", "-c", sweep, reel, string(h)}
	if goos == "darwin" {
		return launchdJob(filepath.Join(user, "Library", "LaunchAgents", launchLabel+".plist"), arguments)
	}
	return systemdUnits(filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(user, ".config")), "systemd", "user"), arguments)
}

// RemoveService plans its removal.
func RemoveService(goos string) (*Service, error) {
	s, err := AddService("", "", goos)
	if err != nil {
		return nil, err
	}
	for i := range s.Files {
		s.Files[i].after = nil
	}
	s.start = nil
	return s, nil
}

func (s *Service) write(path, text string) error {
	c, err := load(path)
	c.after = []byte(text)
	s.Files = append(s.Files, c)
	return err
}

func systemdUnits(dir string, arguments []string) (*Service, error) {
	var line []string
	for _, argument := range append(arguments, "notify-send", noticeTitle, noticeText) {
		line = append(line, `"`+strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "$", "$$").Replace(argument)+`"`)
	}
	s := &Service{
		stop:  [][]string{{"systemctl", "--user", "disable", "--now", "reel.timer"}},
		start: [][]string{{"systemctl", "--user", "daemon-reload"}, {"systemctl", "--user", "enable", "--now", "reel.timer"}},
	}
	return s, errors.Join(s.write(filepath.Join(dir, "reel.service"), `[Unit]
Description=Reel's sweep of coding agents' transcripts

[Service]
Type=oneshot
TimeoutStartSec=6h
Nice=10
ExecStart=`+strings.Join(line, " ")+"\n"), s.write(filepath.Join(dir, "reel.timer"), `[Unit]
Description=Reel's daily sweep

[Timer]
OnCalendar=12:00
Persistent=true

[Install]
WantedBy=timers.target
`))
}

// launchdJob also runs at login: launchd makes up for a time slept through, but not for one spent switched off.
func launchdJob(path string, arguments []string) (*Service, error) {
	var items strings.Builder
	notify := fmt.Sprintf("display notification %q with title %q", noticeText, noticeTitle)
	for _, argument := range append(arguments, "/usr/bin/osascript", "-e", notify) {
		fmt.Fprintf(&items, "\t\t<string>%s</string>\n", html.EscapeString(argument))
	}
	domain := "gui/" + strconv.Itoa(os.Getuid())
	s := &Service{stop: [][]string{{"launchctl", "bootout", domain + "/" + launchLabel}}, start: [][]string{{"launchctl", "bootstrap", domain, path}}}
	return s, s.write(path, `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
	<key>Label</key>
	<string>`+launchLabel+`</string>
	<key>ProgramArguments</key>
	<array>
`+items.String()+`	</array>
	<key>StartCalendarInterval</key>
	<dict>
		<key>Hour</key>
		<integer>12</integer>
		<key>Minute</key>
		<integer>0</integer>
	</dict>
	<key>RunAtLoad</key>
	<true/>
</dict>
</plist>
`)
}

// Apply writes or removes the files, and tells the service manager.
func (s *Service) Apply(ctx context.Context) error {
	if s.Files[0].before != nil {
		_ = run(ctx, s.stop) // it may never have been started
	}
	for _, c := range s.Files {
		if err := c.apply(); err != nil {
			return err
		}
	}
	if err := run(ctx, s.start); err != nil {
		return fmt.Errorf(`%s is written, but not started: %w
Run this again in a desktop session, or have cron run "reel flush --once; reel doctor" daily`, s.Files[0].Path, err)
	}
	return nil
}

func run(ctx context.Context, commands [][]string) error {
	for _, command := range commands {
		if output, err := exec.CommandContext(ctx, command[0], command[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %s", strings.Join(command, " "), cmp.Or(strings.TrimSpace(string(output)), err.Error()))
		}
	}
	return nil
}
