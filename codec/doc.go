// Package codec defines the event, the one envelope that every source uses, and
// encodes it as FlatBuffers for the ring.
//
// event.fbs is the schema. A buffer starts with the offset of its root table and
// the identifier "REV1", whose digit is the format version. Package codec/avro
// has the same envelope as the outside contract.
//
// An [Encoder] belongs to one goroutine. [Decode] is safe on any bytes.
package codec

//go:generate flatc --go -o internal event.fbs
