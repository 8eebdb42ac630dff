package ring

import "encoding/binary"

const (
	frameHeaderBytes = 32
	moreBit          = 1 << 31
	maxPayloadBytes  = moreBit - 1
)

// frameHeader precedes each payload. On disk a tag follows it, which ties it to
// this log and this offset, so that an earlier lap cannot pass as new.
type frameHeader struct {
	seq    uint64
	length uint32 // payload bytes, with moreBit on all but the last frame of a batch
	epoch  uint32
	sum    uint64 // xxhash of the payload
}

func (h frameHeader) payloadBytes() uint64 { return uint64(h.length &^ moreBit) }
func (h frameHeader) more() bool           { return h.length&moreBit != 0 }

func (h frameHeader) tag(salt, offset uint64) uint64 {
	return mix(mix(mix(mix(salt, offset), h.seq), uint64(h.epoch)<<32|uint64(h.length)), h.sum)
}

// after returns the boundary that follows the frame at p.
func (h frameHeader) after(p position) position {
	return position{offset: p.offset + frameBytes(h.payloadBytes()), seq: h.seq + 1}
}

func frameBytes(payloadBytes uint64) uint64 { return frameHeaderBytes + (payloadBytes+7)&^7 }

// area is the circular part of the mapping. A frame that meets its end goes on
// at its start, so no space is lost to padding.
type area struct {
	bytes []byte
	salt  uint64
}

func (a area) size() uint64 { return uint64(len(a.bytes)) }

// index is where an offset lies. A division would be a third of a small append.
func (a area) index(offset uint64) uint64 {
	if mask := a.size() - 1; a.size()&mask == 0 {
		return offset & mask
	}
	return offset % a.size()
}

func (a area) write(offset uint64, b []byte) {
	n := copy(a.bytes[a.index(offset):], b)
	copy(a.bytes, b[n:])
}

func (a area) read(offset uint64, b []byte) {
	n := copy(b, a.bytes[a.index(offset):])
	copy(b[n:], a.bytes)
}

// view returns n bytes in place, unless they wrap.
func (a area) view(offset, n uint64) ([]byte, bool) {
	start := a.index(offset)
	if start+n > a.size() {
		return nil, false
	}
	return a.bytes[start : start+n : start+n], true
}

func (a area) encodeHeader(b *[frameHeaderBytes]byte, offset uint64, h frameHeader) {
	binary.LittleEndian.PutUint64(b[0:], h.seq)
	binary.LittleEndian.PutUint32(b[8:], h.length)
	binary.LittleEndian.PutUint32(b[12:], h.epoch)
	binary.LittleEndian.PutUint64(b[16:], h.sum)
	binary.LittleEndian.PutUint64(b[24:], h.tag(a.salt, offset))
}

func (a area) putFrame(offset uint64, h frameHeader, payload []byte) {
	n := frameBytes(uint64(len(payload)))
	if b, ok := a.view(offset, n); ok {
		binary.LittleEndian.PutUint64(b[n-8:], 0)
		a.encodeHeader((*[frameHeaderBytes]byte)(b), offset, h)
		copy(b[frameHeaderBytes:], payload)
		return
	}
	var b [frameHeaderBytes]byte
	a.write(offset+n-8, b[:8])
	a.encodeHeader(&b, offset, h)
	a.write(offset, b[:])
	a.write(offset+frameHeaderBytes, payload)
}

// headerAt returns the header at offset, if it is genuine and its frame ends by end.
func (a area) headerAt(offset uint64, end position) (frameHeader, bool) {
	var b [frameHeaderBytes]byte
	a.read(offset, b[:])
	h := frameHeader{
		seq:    binary.LittleEndian.Uint64(b[0:]),
		length: binary.LittleEndian.Uint32(b[8:]),
		epoch:  binary.LittleEndian.Uint32(b[12:]),
		sum:    binary.LittleEndian.Uint64(b[16:]),
	}
	n := frameBytes(h.payloadBytes())
	return h, binary.LittleEndian.Uint64(b[24:]) == h.tag(a.salt, offset) &&
		h.seq < end.seq && offset+n <= end.offset && n <= a.size()
}

// step returns the header at p and the next boundary, which is always past p and
// no later than end. If the header is damaged, that is the next genuine one.
func (a area) step(p, end position) (h frameHeader, next position, intact bool) {
	if h, ok := a.headerAt(p.offset, end); ok && h.seq == p.seq {
		return h, h.after(p), true
	}
	next, _ = a.search(p.offset+frameHeaderBytes, p.offset+a.size(), p, end)
	return frameHeader{}, next, false
}

// search returns the first boundary from offset to limit whose header is genuine and later than p's, or else end.
func (a area) search(offset, limit uint64, p, end position) (_ position, found bool) {
	for ; offset < min(end.offset, limit); offset += 8 {
		if seq := binary.LittleEndian.Uint64(a.bytes[a.index(offset):]); seq <= p.seq || seq >= end.seq {
			continue
		}
		if h, ok := a.headerAt(offset, end); ok && h.seq > p.seq {
			return position{offset: offset, seq: h.seq}, true
		}
	}
	return end, false
}

// seek returns the last boundary between p and end that is not past frame seq.
func (a area) seek(p, end position, seq uint64) position {
	if seq >= end.seq {
		return end
	}
	for p.seq < seq {
		_, next, _ := a.step(p, end)
		if next.seq > seq {
			break
		}
		p = next
	}
	return p
}

// populate makes the pages of n bytes at offset writable, and so dirty.
func (a area) populate(offset, n uint64) {
	start := a.index(offset)
	end := start + min(n, a.size())
	populate(a.bytes[start&^(blockBytes-1) : min(end, a.size())])
	if end > a.size() {
		populate(a.bytes[:end-a.size()])
	}
}
