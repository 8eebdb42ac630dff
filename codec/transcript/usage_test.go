package transcript_test

import (
	"testing"

	"github.com/reel/reel/codec/transcript"
)

func usageIn(t *testing.T, line string) transcript.Entry {
	t.Helper()
	for e := range transcript.Entries([]byte(line)) {
		if e.Kind == transcript.Usage {
			return e
		}
	}
	t.Fatalf("%s has no usage", line)
	return transcript.Entry{}
}

func TestTokensMeanTheSameForEveryAgent(t *testing.T) {
	const codexUsage = `{"input_tokens":90,"cached_input_tokens":50,"cache_write_input_tokens":30,"output_tokens":7,"reasoning_output_tokens":2}`
	for _, test := range []struct {
		line string
		want transcript.Tokens
	}{
		{
			`{"type":"assistant","message":{"usage":{"input_tokens":1,"cache_creation":{"ephemeral_5m_input_tokens":2,"ephemeral_1h_input_tokens":6}}}}`,
			transcript.Tokens{Input: 1, CacheWrite: 8, CacheWrite1h: 6},
		},
		{
			`{"type":"event_msg","payload":{"type":"token_count","info":{"last_token_usage":` + codexUsage + `}}}`,
			transcript.Tokens{Input: 10, Output: 7, CacheRead: 50, CacheWrite: 30},
		},
		{
			`{"type":"token_usage_record","payload":{"usage":` + codexUsage + `}}`,
			transcript.Tokens{Input: 10, Output: 7, CacheRead: 50, CacheWrite: 30},
		},
		{
			`{"type":"token_usage_record","payload":{"usage":{"input_tokens":5,"cached_input_tokens":9}}}`,
			transcript.Tokens{CacheRead: 9},
		},
		{
			`{"type":"gemini","id":"g","tokens":{"input":30,"cached":20,"tool":5,"output":2,"thoughts":4}}`,
			transcript.Tokens{Input: 15, Output: 6, CacheRead: 20},
		},
	} {
		if got := usageIn(t, test.line).Tokens; got != test.want {
			t.Errorf("%s\ngives %+v, want %+v", test.line, got, test.want)
		}
	}
}

func TestWhichIDsNameAClaudeRequest(t *testing.T) {
	const random = "01aaaaaaaaaaaaaaaaaaaaaa"
	for _, test := range []struct {
		id, members, key string
		basis            transcript.Basis
	}{
		{"msg_" + random, `"requestId":"r"`, "msg_" + random, transcript.ByKey},
		{"msg_bdrk_" + random, `"uuid":"u"`, "msg_bdrk_" + random, transcript.ByKey},
		{"msg_" + random, `"uuid":"u"`, "msg_" + random + "/3", transcript.ByLikeness},
		{"relay", `"requestId":"r"`, "relay/r", transcript.ByKey},
		{"relay", `"requestId":"r","requestRef":"own"`, "relay/own", transcript.ByKey},
		{"relay", `"uuid":"u"`, "relay/3", transcript.ByLikeness},
		{"", `"uuid":"u"`, "u", transcript.ByKey},
		{"msg_" + random, `"requestId":"r","agentId":"model-calls"`, "r", transcript.ByKey},
	} {
		line := `{"type":"assistant",` + test.members + `,"message":{"id":"` + test.id + `","usage":{"input_tokens":3}}}`
		if e := usageIn(t, line); e.Key != test.key || e.Request.Basis != test.basis {
			t.Errorf("%s\nis %q by %s, want %q by %s", line, e.Key, e.Request.Basis, test.key, test.basis)
		}
	}
}
