package peer

import "github.com/tidwall/wal"

// WAL is tidwall/wal without its sync on each write. It still syncs a segment
// that is full, so segments are large enough for that to stay out of a median.
var WAL = Kind{Name: "tidwall/wal", Create: func(dir string) (Log, error) {
	log, err := wal.Open(dir, &wal.Options{NoSync: true, NoCopy: true, SegmentSize: 64 << 20})
	return &walLog{Log: log}, err
}}

type walLog struct {
	polled
	*wal.Log
	written, read uint64
}

func (l *walLog) Append(line []byte) error {
	l.written++
	return l.Write(l.written, line)
}

func (l *walLog) Read(visit func([]byte)) error {
	for ; l.read < l.written; l.read++ {
		line, err := l.Log.Read(l.read + 1)
		if err != nil {
			return err
		}
		visit(line)
	}
	return nil
}
