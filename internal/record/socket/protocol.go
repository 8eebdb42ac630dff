package socket

import (
	"crypto/md5"
	_ "embed"
	"sync"

	"github.com/twmb/avro"
)

//go:embed reel.avpr
var protocol string

// Protocol returns the Avro protocol. Its MD5 is the server's hash in a handshake.
func Protocol() string { return protocol }

type hash = [md5.Size]byte

func hashOf(protocol string) hash { return md5.Sum([]byte(protocol)) }

var serverHash = sync.OnceValue(func() hash { return hashOf(protocol) })

// lazySchema keeps the parsing out of the start of every other command.
func lazySchema(text string) func() *avro.Schema {
	return sync.OnceValue(func() *avro.Schema { return avro.MustParse(text) })
}
