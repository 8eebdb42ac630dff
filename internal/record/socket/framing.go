package socket

import "encoding/binary"

const bufferHeaderBytes = 4

// unframe joins a message's buffers, in the memory that they came in. With an error, it returns those that were there.
func unframe(framed []byte) (message []byte, err error) {
	for message = framed[:0]; len(framed) >= bufferHeaderBytes; {
		length := int64(binary.BigEndian.Uint32(framed))
		rest := framed[bufferHeaderBytes:]
		if length == 0 && len(rest) > 0 {
			return message, invalid.errorf("the body goes on after the empty buffer that ends the message")
		} else if length == 0 {
			return message, nil
		}
		length = min(length, int64(len(rest)))
		message = append(message, rest[:length]...)
		framed = rest[length:]
	}
	return message, invalid.errorf("the body is cut short, or is not a framed Avro message; JSON goes to /events")
}

// frame makes one buffer of a message that is not empty.
func frame(message []byte) []byte {
	framed := binary.BigEndian.AppendUint32(make([]byte, 0, len(message)+2*bufferHeaderBytes), uint32(len(message)))
	return binary.BigEndian.AppendUint32(append(framed, message...), 0)
}
