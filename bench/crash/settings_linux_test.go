package crash

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const (
	changesPerLife = 4
	// takeUpTime is longer than a flusher needs to start again under new settings.
	takeUpTime = 2 * time.Second
)

func TestKillsAndPowerCutsAsTheSettingsChange(t *testing.T) {
	r := &powerRun{rig: newRig(t, programs, true), tracer: newTracer(t, true)}
	done, count, err := lives(*changes, r.changeSettings)
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("%d changes of the key in %d lives from seed %d: %d flushers were stopped at a file operation after one; %d frames audited",
		done, count, *firstSeed, r.running, r.frames)
}

// rotation is one life's series of keys, of which the rig's own is the last.
type rotation struct {
	*life
	keys, recipients []string
	// replacedAt has, for each key, the first source of events that came after its replacement.
	replacedAt []int
}

// changeSettings replaces the key under a running flusher, and stops that as it takes the change up.
func (r *powerRun) changeSettings(seed uint64) (int, error) {
	rot := rotation{life: r.newLife(seed, true, "REEL_UPLOAD_RECIPIENTS=")}
	for n := range changesPerLife {
		key := fmt.Sprint(rot.dir, "/key", n)
		recipient, err := rot.reel("keygen", "-o", key)
		if err != nil {
			return 0, err
		}
		rot.keys = append(rot.keys, key)
		rot.recipients = append(rot.recipients, strings.TrimSpace(recipient))
	}
	rot.oldKeys = rot.keys
	rot.recipients = append(rot.recipients, r.recipient)
	if err := errors.Join(os.Mkdir(rot.disk+"/home", 0o700), rot.useKey(0)); err != nil {
		return 0, err
	}
	for n := range changesPerLife {
		d := newDisk(rot.disk)
		err := r.rotate(&rot, d, n+1)
		if err != nil || rot.random.IntN(3) == 0 { // a kill alone
			d.close()
		} else {
			rot.powerCut()
			err = d.cut(rot.random)
		}
		if err != nil {
			return n, err
		}
	}
	if err := errors.Join(rot.flushOnce().run(), rot.auditKeys()); err != nil {
		return changesPerLife, err
	}
	frames, err := rot.audit()
	r.frames += frames
	return changesPerLife, err
}

func (rot *rotation) config() string { return rot.disk + "/home/config.toml" }

func (rot *rotation) useKey(n int) error {
	return os.WriteFile(rot.config(), fmt.Appendf(nil, "[upload]\nrecipients = [%q]\n", rot.recipients[n]), 0o600)
}

// rotate runs a flusher, records, changes to key n, records again, and stops the flusher some file operations later.
func (r *powerRun) rotate(rot *rotation, d *disk, n int) error {
	flusher := rot.process("reel", "flush")
	w := newWatcher(rot.life, d, never, func() { _ = flusher.Process.Kill() })
	r.tracer.setHandler(w.handle)
	defer r.tracer.setHandler(nil)
	record := func() error {
		p := rot.emit(rot.random, true)
		if err := r.tracer.start(p); err != nil {
			return err
		}
		_, err := p.wait()
		return err
	}

	if err := r.tracer.start(flusher); err != nil {
		return err
	}
	err := record()
	time.Sleep(time.Duration(rot.random.Int64N(int64(takeUpTime / 8))))
	w.between(func() {
		err = errors.Join(err, rot.useKey(n))
		d.sync(d.node(rot.config())) // as an editor does
	})
	rot.replacedAt = append(rot.replacedAt, rot.sources+1)
	err = errors.Join(err, record())

	w.between(func() {
		w.stop = atChange(rot.random.IntN(1 << (2 + rot.random.IntN(6))))
	})
	defer time.AfterFunc(takeUpTime, func() { _ = flusher.Process.Kill() }).Stop()
	_, waitErr := flusher.wait()
	if w.finish() {
		r.running++
	}
	return errors.Join(err, waitErr)
}

// auditKeys requires that no key opens an event from after its replacement.
func (rot *rotation) auditKeys() error {
	for n, key := range rot.keys {
		home := filepath.Join(rot.dir, fmt.Sprint("holder", n))
		pull := rot.process("reel", "pull", "-i", key, "--home", home)
		pull.mayFail = true // most objects are for other keys
		if err := pull.run(); err != nil {
			return err
		}
		opened, err := rot.reel("replay", "--raw", "--home", home)
		if err != nil {
			return err
		}
		for line := range strings.Lines(opened) {
			var source int
			if _, err := fmt.Sscanf(line, "%d.", &source); err == nil && source >= rot.replacedAt[n] {
				return fmt.Errorf("event %d is encrypted to a key that had been replaced", source)
			}
		}
	}
	return nil
}
