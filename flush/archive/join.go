package archive

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/zstd"

	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/internal/pack"
)

const (
	// A tight block has about tightBlockBytes of events, which is what one event costs to read, and what damage costs.
	tightBlockBytes = 8 << 20
	// maxTightEvents bounds the memory for a block of tiny events.
	maxTightEvents = 16 << 10

	// A segment is repacked once its loose blocks weigh minLooseBytes, and a part of the
	// whole, since all of it is written again. Each weighs blockWeightBytes more than its size.
	minLooseBytes    = 256 << 10
	minLoosePart     = 8
	blockWeightBytes = 4 << 10
	// A small tight block is opened again for loose ones that are at least this part of its size.
	minJoinedPart = 4
)

// surveyed is a block, and whether it is to be compressed again.
type surveyed struct {
	entry
	plainBytes int64
	isLoose    bool
}

func (s *segment) survey(entries []entry) []surveyed {
	blocks := make([]surveyed, len(entries))
	for i, e := range entries {
		plainBytes, effort := s.describe(&e)
		plainBytes = max(plainBytes, e.End-e.Offset) // a tiny block does not say
		// A huge frame stays alone in its block, so that sinks can share it.
		blocks[i] = surveyed{entry: e, plainBytes: plainBytes, isLoose: effort == pack.Quick && plainBytes < flush.HugeBytes}
	}
	return blocks
}

func isWorthRepacking(blocks []surveyed) bool {
	var looseBytes int64
	for _, b := range blocks {
		if b.isLoose {
			looseBytes += b.End - b.Offset + blockWeightBytes
		}
	}
	return looseBytes >= max(minLooseBytes, blocks[len(blocks)-1].End/minLoosePart)
}

// loosenSmallBlocks lets loose blocks join the small tight ones before them.
func loosenSmallBlocks(blocks []surveyed) {
	var followingBytes int64
	for i := len(blocks) - 1; i >= 0; i-- {
		b := &blocks[i]
		isSmall := b.plainBytes < tightBlockBytes/2 && b.Count < maxTightEvents/2
		if isSmall && followingBytes > 0 && followingBytes >= b.plainBytes/minJoinedPart {
			b.isLoose = true
		}
		followingBytes += b.plainBytes
		if !b.isLoose {
			followingBytes = 0
		}
	}
}

// joinBlocks writes all the surveyed blocks: the loose ones joined, up to the limit, and the others as they are.
func (r *repacking) joinBlocks(ctx context.Context) error {
	packer, err := pack.TakeTight(ctx)
	if err != nil {
		return err
	}
	defer packer.Release()
	defer func() { r.madeBytes = packer.Work() }()
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true))
	if err != nil {
		return err
	}
	defer decoder.Close()
	j := joiner{segment: r.old, packer: packer, decoder: decoder}
	loosenSmallBlocks(r.blocks)
	for rest := r.blocks; len(rest) > 0; {
		if !rest[0].isLoose || packer.Work() >= r.limitBytes {
			if err := r.copyBlock(&rest[0].entry); err != nil {
				return err
			}
			rest = rest[1:]
			continue
		}
		var joined block
		joined, rest, err = j.join(ctx, rest)
		if err != nil {
			return err
		}
		if err := r.write([]block{joined}); err != nil {
			return err
		}
	}
	return nil
}

// joiner makes tight blocks. A block's content is its events one after another, so none has to be decoded.
type joiner struct {
	segment *segment
	packer  *pack.Packer
	decoder *zstd.Decoder
}

// join makes one block of the first few, and returns the others.
func (j *joiner) join(ctx context.Context, blocks []surveyed) (joined block, rest []surveyed, err error) {
	var whole entry
	given := xxhash.New()
	for len(blocks) > 0 && blocks[0].isLoose && whole.Count < maxTightEvents && !j.packer.IsFull(tightBlockBytes) {
		b, err := j.segment.soundBlock(&blocks[0].entry)
		if err := errors.Join(err, ctx.Err()); err != nil {
			return block{}, nil, err
		}
		if err := j.decompress(io.MultiWriter(j.packer, given), b.data); err != nil {
			return block{}, nil, errUnfit
		}
		whole.extend(&b.entry)
		blocks = blocks[1:]
	}
	joined = newBlock(j.packer.End(), whole)
	readBack := xxhash.New()
	if err := j.decompress(readBack, joined.data); err != nil || readBack.Sum64() != given.Sum64() {
		return block{}, nil, errors.Join(errors.New("a repacked block does not read back, so its segment is left as it is"), err)
	}
	return joined, blocks, nil
}

func (j *joiner) decompress(w io.Writer, frame []byte) error {
	if err := j.decoder.Reset(bytes.NewReader(frame)); err != nil {
		return err
	}
	_, err := j.decoder.WriteTo(w)
	return err
}
