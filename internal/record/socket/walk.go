package socket

import (
	"encoding/binary"
	"fmt"
)

// check fails unless data is exactly one value, within the limits. It returns the length of its longest array.
func (s *shape) check(data []byte) (longest int, err error) {
	w := walk{rest: data}
	if err := w.value(s, 0); err != nil {
		return 0, err
	}
	if len(w.rest) > 0 {
		return 0, invalid.errorf("%d bytes follow the parameters; they must be written with the protocol in the handshake", len(w.rest))
	}
	return w.longest, nil
}

type walk struct {
	rest            []byte
	values, longest int
}

var errLength = invalid.errorf("the data is cut short, or a length or index in it is wrong")

func (w *walk) value(s *shape, depth int) error {
	w.values++
	if w.values > maxValues {
		return errTooManyValues
	}
	if depth > maxDepth {
		return tooLarge.errorf("the data is nested more than %d deep", maxDepth)
	}
	switch s.kind {
	case "fixed":
		return w.skip(s.sizeBytes)
	case "long":
		_, err := w.long()
		return err
	case "bytes":
		return w.bytes()
	case "array", "map":
		return w.blocks(s, depth)
	case "union":
		branch, err := w.long()
		if err != nil || branch < 0 || branch >= int64(len(s.parts)) {
			return errLength
		}
		return w.value(s.parts[branch], depth+1)
	}
	for i, field := range s.parts {
		// The parameter and the event's field are as much of the path as helps.
		if err := w.value(field, depth+1); err != nil && depth <= 2 {
			return fmt.Errorf("%s: %w", s.names[i], err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) blocks(s *shape, depth int) error {
	for items := 0; ; {
		count, err := w.long()
		if err != nil || count == 0 {
			return err
		}
		sized := count < 0
		sizeBytes := int64(0)
		if sized {
			sizeBytes, err = w.long()
			if err != nil || -count < 0 {
				return errLength
			}
		}
		before := len(w.rest)
		for range max(count, -count) {
			items++
			if s.kind == "map" {
				err = w.bytes()
			} else {
				w.longest = max(w.longest, items)
				if items > maxItems {
					err = errTooManyItems
				}
			}
			if err == nil {
				err = w.value(s.parts[0], depth+1)
			}
			if err != nil {
				return err
			}
		}
		// The library skips a block by its size, and must not land on bytes that were not walked.
		if sized && sizeBytes != int64(before-len(w.rest)) {
			return errLength
		}
	}
}

func (w *walk) long() (int64, error) {
	value, n := binary.Varint(w.rest)
	if n <= 0 {
		return 0, errLength
	}
	w.rest = w.rest[n:]
	return value, nil
}

func (w *walk) bytes() error {
	length, err := w.long()
	if err != nil {
		return err
	}
	return w.skip(length)
}

func (w *walk) skip(n int64) error {
	if n < 0 || n > int64(len(w.rest)) {
		return errLength
	}
	w.rest = w.rest[n:]
	return nil
}
