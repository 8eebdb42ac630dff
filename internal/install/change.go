package install

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/aymanbagabas/go-udiff"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/ring/durable"
)

const (
	maxFileBytes = 16 << 20
	maxLinks     = 40
)

// Change is what is to become of one file. Nil stands for no file.
type Change struct {
	Path          string
	before, after []byte
}

// target follows links, even to a file that is not there yet, so that a write leaves them in place.
func target(path string) string {
	for range maxLinks {
		path = config.Resolve(path)
		link, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(link) {
			link = filepath.Join(filepath.Dir(path), link)
		}
		path = link
	}
	return path
}

// load returns the change that changes nothing.
func load(path string) (Change, error) {
	c := Change{Path: path}
	file, info, err := durable.OpenRegular(target(path), os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err != nil {
		return c, err
	}
	defer file.Close()
	if info.Size() > maxFileBytes {
		return c, fmt.Errorf("%s is over 16 MiB, which no settings are", path)
	}
	text := bytes.NewBuffer([]byte{})
	_, err = text.ReadFrom(file)
	c.before = text.Bytes()
	c.after = text.Bytes()
	return c, err
}

func same(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

// Needed is false if the file is already as it should be.
func (c Change) Needed() bool { return !same(c.before, c.after) }

// Diff returns the change as a unified diff.
func (c Change) Diff() string {
	return udiff.Unified(c.Path, c.Path, string(c.before), string(c.after))
}

// apply swaps the file whole, with the mode and owner that it had.
func (c Change) apply() error {
	if !c.Needed() {
		return nil
	}
	path := target(c.Path)
	info, err := os.Stat(path)
	switch {
	case c.before == nil:
		if err := durable.MkdirAll(filepath.Dir(path)); err != nil {
			return err
		}
		return durable.PublishBytes(path, c.after)
	case err != nil:
		return err
	case c.after == nil:
		if err := c.check(); err != nil {
			return err
		}
		return os.Remove(path)
	default:
		return durable.ReplaceWith(path, durable.ReplaceOptions{Like: info, Ready: c.check}, func(f *os.File) error {
			_, err := f.Write(c.after)
			return err
		})
	}
}

// check fails if the agent, or a person, has written the file since it was read.
func (c Change) check() error {
	now, err := load(c.Path)
	if err == nil && !same(now.before, c.before) {
		return fmt.Errorf("%s has just been changed by another program; run the command again", c.Path)
	}
	return err
}
