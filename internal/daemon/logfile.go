package daemon

import (
	"errors"
	"log/slog"
	"os"
)

// maxLogBytes is the size at which the log file takes the place of the one before it.
const maxLogBytes = 1 << 20

// Log returns the logger for what a flusher that nobody watches has to say.
func (f *Flusher) Log() *slog.Logger {
	return slog.New(slog.NewTextHandler(cappedFile(f.Store().LogPath()), nil)).With("pid", os.Getpid())
}

// cappedFile is a log that several processes append to. It is opened for each
// line, so that it follows a rotation, and it never creates its folder.
type cappedFile string

func (path cappedFile) Write(line []byte) (int, error) {
	if info, err := os.Stat(string(path)); err == nil && info.Size()+int64(len(line)) > maxLogBytes {
		if err := os.Rename(string(path), string(path)+".1"); err != nil {
			return 0, err
		}
	}
	file, err := os.OpenFile(string(path), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	n, err := file.Write(line)
	return n, errors.Join(err, file.Close())
}
