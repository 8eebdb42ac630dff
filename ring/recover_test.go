package ring

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// A power cut keeps the image of the last sync, and for each block any later image.
func TestPowerCuts(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		path := filepath.Join(dir, "ring")
		r, err := Open(path, Options{SizeBytes: 8 * blockBytes})
		must(t, err)
		defer func() { must(t, errors.Join(r.Close(), os.Remove(path))) }()
		var log []Frame
		var synced, released uint64
		var serial byte
		images := [][]byte{bytes.Clone(r.mapping)}
		sync := func() {
			if synced < uint64(len(log)) {
				images = [][]byte{bytes.Clone(r.mapping)} // the watermark moves after the flush
			}
			must(t, r.Sync())
			synced = uint64(len(log))
		}
		t.Repeat(map[string]func(*rapid.T){
			"append": func(t *rapid.T) {
				var batch [][]byte
				for _, n := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 100, 4064, 6000}), 1, 2).Draw(t, "sizes") {
					serial++
					batch = append(batch, bytes.Repeat([]byte{serial}, n))
				}
				if _, err := r.AppendBatch(batch); errors.Is(err, ErrFull) {
					t.Skip("full")
				}
				for i, p := range batch {
					log = append(log, Frame{Seq: uint64(len(log) + 1), Payload: p, More: i < len(batch)-1})
				}
			},
			"sync": func(*rapid.T) { sync() },
			"release": func(t *rapid.T) {
				if released == synced {
					t.Skip("nothing to release")
				}
				before := stateAt(bytes.Clone(r.mapping))
				released = synced
				must(t, r.Release(released))
				for _, image := range images { // the state block was flushed before the head moved
					copy(image[stateOffset:spareOffset], r.mapping[stateOffset:])
					head, _ := before.head.load(r.area.salt)
					stateAt(image).head.store(r.area.salt, head)
				}
			},
			"cut": func(t *rapid.T) {
				var image []byte
				for at := 0; at < len(r.mapping); at += blockBytes {
					image = append(image, images[rapid.IntRange(0, len(images)-1).Draw(t, "image")][at:at+blockBytes]...)
				}
				receipt, err := r.Receipt()
				must(t, errors.Join(err, r.Close()))
				reboot(t, path, image)
				r, err = Open(path, Options{})
				must(t, err)
				got := readAll(t, r)
				kept := released + uint64(len(got))
				if kept < synced || kept > uint64(len(log)) || !slices.EqualFunc(got, log[released:kept], sameFrame) {
					t.Fatalf("kept frames %d to %d of %d, with %d synced", released+1, kept, len(log), synced)
				}
				if kept > 0 && log[kept-1].More {
					t.Fatal("half a batch survived")
				}
				if r.Honors(receipt) != (kept == uint64(len(log))) {
					t.Fatalf("wrong answer for receipt %d with %d kept", receipt.Seq, kept)
				}
				log, synced, images = log[:kept], kept, nil
			},
			"": func(*rapid.T) { images = append(images, bytes.Clone(r.mapping)) },
		})
	})
}

func oneBlock(fill string) string { return strings.Repeat(fill, blockBytes-frameHeaderBytes) }

func TestFramesBehindACutNeverComeBack(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 4 * blockBytes})
	add(t, r, oneBlock("a"), oneBlock("b"))
	receipt, err := r.Receipt()
	must(t, err)
	first := bytes.Clone(r.mapping)
	clear(first[dataOffset:][:blockBytes])
	path := filepath.Join(t.TempDir(), "ring")
	reboot(t, path, first)

	r = open(t, path, Options{})
	torn, _ := filepath.Glob(path + ".torn-1-*")
	if len(torn) != 1 {
		t.Fatalf("torn files: %v", torn)
	}
	if kept, _ := os.ReadFile(torn[0]); !bytes.Contains(kept, []byte(oneBlock("b"))) {
		t.Error("the bytes behind the cut were not kept")
	}
	add(t, r, oneBlock("a"), oneBlock("c"))
	if r.Honors(receipt) {
		t.Error("a receipt for frames that were cut is honored once their numbers are reused")
	}
	second := bytes.Clone(r.mapping)
	copy(second[dataOffset+blockBytes:], first[dataOffset+blockBytes:])
	path = filepath.Join(t.TempDir(), "ring")
	reboot(t, path, second)
	if got := texts(readAll(t, open(t, path, Options{}))); !slices.Equal(got, []string{oneBlock("a")}) {
		t.Fatalf("got %d frames, want 1", len(got))
	}
}

func TestDamageBelowTheWatermarkIsNotCut(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 4096})
	add(t, r, "one", "two", "three")
	must(t, r.Sync())
	r.area.bytes[frameHeaderBytes] ^= 1
	path := filepath.Join(t.TempDir(), "ring")
	reboot(t, path, r.mapping)
	if good, err := open(t, path, Options{}).Verify(); good != 2 || err == nil || !strings.Contains(err.Error(), "frame 1 ") {
		t.Fatalf("verify gave %d, %v", good, err)
	}
}

func TestOverwriteAnchorsTheWatermarkFirst(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 2 * blockBytes, WhenFull: Overwrite})
	add(t, r, oneBlock("a"))
	must(t, r.Sync())
	add(t, r, oneBlock("b"))
	before := r.state.anchor.Load()
	add(t, r, oneBlock("c"))
	if after := r.state.anchor.Load(); before != 0 || after != blockBytes {
		t.Fatalf("anchor went from %d to %d", before, after)
	}
}
