package socket

import "time"

const (
	maxRequestBytes = 16 << 20
	maxHeaderBytes  = 8 << 10
	// maxItems bounds a batch, and any other array in a request.
	maxItems = 10_000
	// maxValues bounds the work for one request. Its length cannot, since an Avro value may take no bytes.
	maxValues = 1 << 18
	// maxDepth bounds the nesting of a client's schema, and of its data.
	maxDepth = 64

	maxProtocolBytes = 32 << 10
	// maxNameBytes keeps a namespace, which every name in it repeats, from multiplying a schema.
	maxNameBytes = 256
	// maxProtocols are remembered, with at most maxRememberedBytes of text. One takes up to 70 times its length.
	maxProtocols       = 32
	maxRememberedBytes = 128 << 10

	maxConnections = 512
	// smallBytes of each request are read at once, so that large requests never hold up a small one.
	smallBytes = 64 << 10
	// maxLargeBytes is what all the larger requests may hold together.
	maxLargeBytes = 2 * maxRequestBytes
	// maxBatches is how many requests may be decoded and not yet appended, which is when they take most memory.
	maxBatches = 8
	// fewEvents take no more memory decoded than their request does, so they wait for the ring without counting as one.
	fewEvents = 100

	// defaultPatience is how long a request may take to arrive, and how long it may wait for room.
	defaultPatience = 5 * time.Second
	// grace is how long a client has to finish once its connection is wanted back.
	grace = time.Second
	// stallLimit is how long a large request may send nothing while another waits for its room.
	stallLimit = 250 * time.Millisecond
)
