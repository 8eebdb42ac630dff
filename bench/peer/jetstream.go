package peer

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// JetStream is an embedded NATS server with one stream on disk, and each publish waits
// for its acknowledgement. The creator connects within the process, and others over loopback.
var JetStream = Kind{Name: "JetStream", Create: serveStream, Join: func(dir string) (Log, error) {
	url, err := os.ReadFile(filepath.Join(dir, urlFile))
	if err != nil {
		return nil, err
	}
	return connect(dir, string(url))
}}

const (
	streamName  = "log"
	urlFile     = "url"
	natsTimeout = time.Minute
)

type stream struct {
	polled
	changedFiles
	server   *server.Server // nil in a process that joined
	client   jetstream.JetStream
	consumer jetstream.Consumer // nil between a release and a read, so that it costs a lone writer nothing
	read     uint64
}

func serveStream(dir string) (Log, error) {
	embedded, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, NoLog: true, MaxPayload: 4 << 20,
		JetStream: true, StoreDir: dir, SyncInterval: time.Hour,
	})
	if err != nil {
		return nil, err
	}
	embedded.Start()
	if !embedded.ReadyForConnections(natsTimeout) {
		return nil, errors.New("the NATS server did not start")
	}
	s, err := connect(dir, "", nats.InProcessServer(embedded))
	if err != nil {
		embedded.Shutdown()
		return nil, err
	}
	s.server = embedded
	_, err = s.client.CreateStream(context.Background(), jetstream.StreamConfig{Name: streamName, Storage: jetstream.FileStorage})
	return s, errors.Join(err, os.WriteFile(filepath.Join(dir, urlFile), []byte(embedded.ClientURL()), 0o600))
}

func connect(dir, url string, options ...nats.Option) (*stream, error) {
	connection, err := nats.Connect(url, append(options, nats.Timeout(natsTimeout))...)
	if err != nil {
		return nil, err
	}
	client, err := jetstream.New(connection, jetstream.WithDefaultTimeout(natsTimeout))
	blocks := filepath.Join(dir, "jetstream", "*", "streams", streamName, "msgs", "*.blk")
	return &stream{client: client, changedFiles: changedFiles{pattern: blocks}}, err
}

func (s *stream) Append(line []byte) error {
	_, err := s.client.Publish(context.Background(), streamName, line)
	return err
}

func (s *stream) Read(visit func([]byte)) (err error) {
	if s.consumer == nil {
		s.consumer, err = s.client.CreateConsumer(context.Background(), streamName, jetstream.ConsumerConfig{
			DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: s.read + 1,
			AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, InactiveThreshold: time.Hour,
		})
		if err != nil {
			return err
		}
	}
	batch, err := s.consumer.FetchNoWait(1000)
	if err != nil {
		return err
	}
	for message := range batch.Messages() {
		s.read++
		visit(message.Data())
	}
	return batch.Error()
}

func (s *stream) Release() error {
	consumer := s.consumer
	s.consumer = nil
	if consumer == nil {
		return nil
	}
	return s.client.DeleteConsumer(context.Background(), streamName, consumer.CachedInfo().Name)
}

func (s *stream) Close() error {
	s.client.Conn().Close()
	if s.server != nil {
		s.server.Shutdown()
		s.server.WaitForShutdown()
	}
	return nil
}
