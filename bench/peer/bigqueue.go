package peer

import (
	"path/filepath"

	"github.com/grandecola/bigqueue"
)

// BigQueue is grandecola/bigqueue with its default arenas of 128 MiB.
var BigQueue = Kind{Name: "bigqueue", Create: func(dir string) (Log, error) {
	queue, err := bigqueue.NewBigQueue(dir)
	return &queueLog{BigQueue: queue, changedFiles: changedFiles{pattern: filepath.Join(dir, "*.dat")}}, err
}}

type queueLog struct {
	polled
	changedFiles
	*bigqueue.BigQueue
}

func (q *queueLog) Append(line []byte) error { return q.Enqueue(line) }

func (q *queueLog) Read(visit func([]byte)) error {
	for !q.IsEmpty() {
		line, err := q.Peek()
		if err != nil {
			return err
		}
		visit(line)
		if err := q.Dequeue(); err != nil {
			return err
		}
	}
	return nil
}
