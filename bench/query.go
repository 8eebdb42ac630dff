package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// question is asked of the lake and of the raw files. The peer is told the few fields
// that it needs, which makes it several times faster than when it has to guess them.
type question struct{ name, ofLake, ofFiles string }

var questions = []question{
	{
		name:   "calls and failures per tool",
		ofLake: `SELECT tool, count(*), count(*) FILTER (is_error) FROM tool_calls GROUP BY tool ORDER BY tool`,
		ofFiles: `WITH blocks AS (
				SELECT unnest(from_json(message.content, '[{"type":"VARCHAR","id":"VARCHAR","name":"VARCHAR","tool_use_id":"VARCHAR","is_error":"BOOLEAN"}]'), recursive := true)
				FROM read_json('FILES', format = 'newline_delimited', columns = {message: 'STRUCT(content JSON)'})
			), calls AS (
				SELECT max(name) AS tool, bool_or(is_error) AS failed FROM blocks
				WHERE type LIKE '%tool_use' OR type LIKE '%tool_result' GROUP BY coalesce(tool_use_id, id)
			)
			SELECT tool, count(*), count(*) FILTER (failed) FROM calls WHERE tool IS NOT NULL GROUP BY tool ORDER BY tool`,
	},
	{
		name:   "tokens per day",
		ofLake: `SELECT ts::DATE AS day, sum(input_tokens), sum(output_tokens) FROM usage GROUP BY day ORDER BY day`,
		ofFiles: `WITH messages AS (
				SELECT min(timestamp) AS ts, max(message.usage.input_tokens) AS input, max(message.usage.output_tokens) AS output
				FROM read_json('FILES', format = 'newline_delimited', columns = {timestamp: 'TIMESTAMPTZ',
					message: 'STRUCT(id VARCHAR, model VARCHAR, usage STRUCT(input_tokens BIGINT, output_tokens BIGINT))'})
				WHERE message.usage IS NOT NULL AND message.model != '<synthetic>' GROUP BY message.id
			)
			SELECT ts::DATE AS day, sum(input), sum(output) FROM messages GROUP BY day ORDER BY day`,
	},
}

// queryRows times whole processes over 1 GB of transcripts, and checks that the answers are the same.
func queryRows(dir, reel, duck, corpus string) (rows []row, err error) {
	const warmUp, rounds = 1, 7
	files := filepath.Join(dir, "history")
	if err := writeHistory(files, corpus, 1e9); err != nil {
		return nil, err
	}
	run := func(output *string, program string, arguments ...string) contender {
		return func() (time.Duration, error) {
			cmd := exec.Command(program, arguments...)
			cmd.Stderr, cmd.Env = os.Stderr, []string{"HOME=" + dir, "REEL_HOME=" + filepath.Join(dir, "lake-home"), "TZ=UTC"}
			began := time.Now()
			text, err := cmd.Output()
			*output = string(text)
			return time.Since(began), err
		}
	}
	var ours, theirs string
	for _, arguments := range [][]string{{"import", files}, {"flush", "--once"}, {"lake", "compact"}} {
		if _, err := run(&ours, reel, arguments...)(); err != nil {
			return nil, fmt.Errorf("reel %s: %w", arguments[0], err)
		}
	}
	for _, q := range questions {
		r := row{work: q.name + ", 1 GB", peerName: "DuckDB's read_json"}
		ofFiles := strings.Replace(q.ofFiles, "FILES", files+"/*.jsonl", 1)
		if err := r.measure(warmUp, rounds, run(&ours, reel, "query", "--format=csv", q.ofLake), run(&theirs, duck, ofFiles)); err != nil {
			return nil, err
		}
		if _, ours, _ = strings.Cut(ours, "\n"); ours != theirs || ours == "" {
			return nil, fmt.Errorf("%s: the lake says\n%s\nand the files\n%s", q.name, ours, theirs)
		}
		rows = append(rows, r)
	}
	return rows, nil
}
