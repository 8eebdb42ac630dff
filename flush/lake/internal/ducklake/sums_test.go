package ducklake

import (
	"testing"

	"github.com/cespare/xxhash/v2"
)

func TestTheChecksumOfARowIsAsDocumented(t *testing.T) {
	var values []any
	for _, value := range (Row{int64(-7), int32(3), true, nil, "é", []byte("a\x00"), map[string]string{"k": "v"}}) {
		values = append(values, toInlined(value))
	}
	if sumOf(values) != xxhash.Sum64String("-7;3;1;0:2:é2:a\x009:{'k'='v'}") {
		t.Error("the checksum has changed")
	}
}
