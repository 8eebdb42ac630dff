package main

import (
	"bufio"
	"bytes"
	"crypto/md5"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/avro"
)

// avroClient has the server's own protocol, and so has nothing to learn from a handshake.
type avroClient struct {
	conn    net.Conn
	replies *bufio.Reader
	hash    [md5.Size]byte
	last    int64
	message []byte
}

func (c *avroClient) append(lines [][]byte) (err error) {
	const null, noMetadata, end, unsynced = 0, 0, 0, 0
	c.message = append(append(append(c.message[:0], c.hash[:]...), null), c.hash[:]...)
	c.message = binary.AppendVarint(append(append(c.message, null, noMetadata), "\x0cappend"...), int64(len(lines)))
	want := binary.AppendVarint(nil, int64(len(lines)))
	for _, line := range lines {
		c.message, err = avro.Append(c.message, &codec.Event{Time: time.Now(), Scope: "bench", Name: "Line", Payload: line})
		if err != nil {
			return err
		}
		c.last++
		want = binary.AppendVarint(want, c.last)
	}
	c.message = append(c.message, end, unsynced)
	emptyBuffer := make([]byte, 4)
	head := fmt.Appendf(nil, "POST / HTTP/1.1\r\nHost: reel\r\nContent-Type: avro/binary\r\nContent-Length: %d\r\n\r\n", len(c.message)+8)
	request := net.Buffers{binary.BigEndian.AppendUint32(head, uint32(len(c.message))), c.message, emptyBuffer}
	if _, err := request.WriteTo(c.conn); err != nil {
		return err
	}
	response, err := http.ReadResponse(c.replies, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && !bytes.HasSuffix(reply, append(append(want, end), emptyBuffer...)) {
		return fmt.Errorf("the reply %.300q does not have the next numbers", reply)
	}
	return err
}
