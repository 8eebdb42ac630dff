package pack

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func noise(n int, seed byte) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(b)
	return b
}

func take(t *testing.T, effort Effort) *Packer {
	if effort == Quick {
		p := TakeQuick()
		t.Cleanup(p.Release)
		return p
	}
	p, err := TakeTight(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Release)
	return p
}

func TestAFrameSaysItsSizeAndEffort(t *testing.T) {
	decoder, _ := zstd.NewReader(nil)
	defer decoder.Close()
	for _, effort := range []Effort{Quick, Tight} {
		p := take(t, effort)
		for _, size := range []int{0, 1, 255, 256, 70000, 128 << 10, 128<<10 + 1, 1 << 20, longWriteBytes} {
			want := bytes.Repeat(noise(1000, 1), size/1000+1)[:size]
			p.Add(want)
			frame := p.End()
			got, err := decoder.DecodeAll(frame, nil)
			if err != nil || !bytes.Equal(got, want) {
				t.Errorf("effort %d: %d bytes came back as %d: %v", effort, size, len(got), err)
			}
			claimed, found, ok := Describe(frame)
			if !ok || found != effort || size >= 256 && claimed != uint64(size) {
				t.Errorf("effort %d: %d bytes are described as %d of effort %d", effort, size, claimed, found)
			}
		}
	}
}

func TestAFrameGoesOnOnlyWhileItRepeats(t *testing.T) {
	const usualBytes = 4 << 20
	p := take(t, Quick)
	image := noise(1<<20, 0)
	for !p.IsFull(usualBytes) {
		p.Add(image)
	}
	if plain, packed := p.PlainBytes(), len(p.End()); plain != MaxRunBytes || packed > 2*len(image) {
		t.Errorf("a frame of repeats has %d bytes in %d", plain, packed)
	}
	for seed := byte(1); !p.IsFull(usualBytes); seed++ {
		p.Add(noise(1<<20, seed))
	}
	if p.PlainBytes() != usualBytes {
		t.Errorf("a frame of new text has %d bytes", p.PlainBytes())
	}
}

func TestASecondTightPackerWaits(t *testing.T) {
	take(t, Tight)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := TakeTight(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
