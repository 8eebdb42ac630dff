package hook

import (
	"bytes"
	"errors"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
)

const (
	byteOrderMark = "\xef\xbb\xbf"
	// silenceLimit is how long stdin may stay open and quiet short of a whole JSON value.
	silenceLimit = 1500 * time.Millisecond
)

// readInput reads fd to the end of the first JSON object or array, since an agent
// may never close it. Anything else is read until it ends, falls silent, or the
// deadline comes. It returns every byte read, and the JSON value if there is one.
func readInput(fd int, deadline time.Time) (input, value []byte, err error) {
	input = make([]byte, 0, 16<<10)
	var scan scanner
	for len(input) <= codec.MaxPayloadBytes {
		if len(input) == cap(input) {
			// Memory that is never touched costs nothing, and copying does.
			input = append(make([]byte, 0, min(16*len(input), codec.MaxPayloadBytes+1)), input...)
		}
		n, err := readSome(fd, input[len(input):cap(input)], min(silenceLimit, time.Until(deadline)))
		if errors.Is(err, unix.EINTR) || errors.Is(err, unix.EAGAIN) {
			continue
		}
		if n <= 0 {
			return input, nil, nil
		}
		input = input[:len(input)+n]
		if end := scan.advance(input); end > 0 {
			value = bytes.TrimPrefix(input[:end], []byte(byteOrderMark))
			if transcript.IsValidJSON(value) {
				return input, value, nil
			}
		}
	}
	return nil, nil, codec.ErrTooLarge
}

// readSome returns 0 at the end of the input, or if nothing comes in time.
func readSome(fd int, b []byte, patience time.Duration) (int, error) {
	if patience <= 0 {
		return 0, nil
	}
	if ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, int(patience.Milliseconds())); ready <= 0 {
		return 0, err
	}
	return unix.Read(fd, b)
}

// scanner finds where brackets first balance, looking at each byte once.
type scanner struct {
	at, depth int
	inString  bool
	done      bool
}

// advance returns the offset past the closing bracket, once, and otherwise 0.
func (s *scanner) advance(input []byte) int {
	for ; !s.done && s.at < len(input); s.at++ {
		switch c := input[s.at]; {
		case s.depth == 0 && c != '{' && c != '[' && strings.IndexByte(" \t\r\n"+byteOrderMark, c) < 0:
			s.done = true
		case s.inString && c == '\\':
			s.at++
		case c == '"':
			s.inString = !s.inString
		case s.inString:
		case c == '{' || c == '[':
			s.depth++
		case c == '}' || c == ']':
			s.depth--
			if s.depth <= 0 {
				s.done = true
				return s.at + 1
			}
		}
	}
	return 0
}
