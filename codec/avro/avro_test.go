package avro_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	upstream "github.com/twmb/avro"
	"pgregory.net/rapid"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/avro"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestBothSchemasHaveTheSameFields(t *testing.T) {
	_, table, _ := strings.Cut(string(must(os.ReadFile("../event.fbs"))), "table Event")
	var flat, names []string
	for _, match := range regexp.MustCompile(`(?m)^  (\w+):`).FindAllStringSubmatch(table, -1) {
		flat = append(flat, match[1])
	}
	for _, field := range upstream.MustParse(avro.Schema()).Root().Fields {
		names = append(names, field.Name)
	}
	if len(flat) != 11 || !slices.Equal(flat, names) {
		t.Fatalf("FlatBuffers has %v, Avro has %v", flat, names)
	}
}

func TestBothEncodingsAgree(t *testing.T) {
	decoder := must(avro.NewDecoder(avro.Schema()))
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String()
		e := codec.Event{
			Seq: rapid.Uint64Max(1<<63-1).Draw(t, "seq"), Time: time.UnixMicro(rapid.Int64Range(-1e16, 1e17).Draw(t, "ts")).UTC(),
			Scope: text.Draw(t, "scope"), Name: text.Draw(t, "event"), CorrelationID: text.Draw(t, "id"),
			Handle: text.Draw(t, "handle"), ActorKind: text.Draw(t, "actor"), DunbarLayer: rapid.Int32().Draw(t, "layer"),
			AlarmImmediate: rapid.Bool().Draw(t, "alarm"), Detail: rapid.MapOf(text, text).Draw(t, "detail"),
			Payload: rapid.SliceOf(rapid.Byte()).Draw(t, "payload"),
		}
		flat := must(codec.Decode(must(new(codec.Encoder).Encode(&e))))
		viaAvro, rest, err := decoder.Decode(must(avro.Append(nil, &e)))
		if want := fmt.Sprint(e); err != nil || len(rest) != 0 || fmt.Sprint(flat) != want || fmt.Sprint(viaAvro) != want {
			t.Fatal(flat, viaAvro, err)
		}
	})
}

func TestOldAndNewSchemasReadEachOthersData(t *testing.T) {
	const older = `{"type":"record","name":"reel.Event","fields":[{"name":"event","type":"string"}]}`
	newer := strings.Replace(avro.Schema(), `"fields": [`, `"fields": [{"name":"trace","type":"string","default":"none"},`, 1)
	for _, schema := range []string{older, newer} {
		other := upstream.MustParse(schema)
		e, _, err := must(avro.NewDecoder(schema)).Decode(must(other.Encode(map[string]any{"event": "theirs"})))
		if err != nil || e.Name != "theirs" {
			t.Errorf("reading theirs: %v, %v", e, err)
		}
		var got map[string]any
		resolved := must(upstream.Resolve(upstream.MustParse(avro.Schema()), other))
		if _, err := resolved.Decode(must(avro.Append(nil, &codec.Event{Name: "ours"})), &got); err != nil || got["event"] != "ours" {
			t.Errorf("reading ours: %v, %v", got, err)
		}
	}
	if _, err := avro.NewDecoder(strings.Replace(older, `"string"`, `"long"`, 1)); err == nil || !strings.Contains(err.Error(), "event") {
		t.Errorf("an incompatible schema gave %v", err)
	}
}

func Example() {
	data := must(avro.Append(nil, &codec.Event{Seq: 7, Name: "Deployed"}))
	event, _, err := must(avro.NewDecoder(avro.Schema())).Decode(data)
	fmt.Println(event.Seq, event.Name, err)
	// Output: 7 Deployed <nil>
}
