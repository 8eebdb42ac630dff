package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// question is asked of the lake, and twice of the raw files: as read_json comes, and
// told the few columns that it needs, which is the fastest way that we know.
type question struct{ name, ofLake, ofFiles, columns string }

var questions = []question{
	{
		name:   "calls and failures per tool",
		ofLake: `SELECT tool, count(*), count(*) FILTER (is_error) FROM tool_calls GROUP BY tool ORDER BY tool`,
		ofFiles: `WITH blocks AS (
				SELECT unnest(from_json(message.content, '[{"type":"VARCHAR","id":"VARCHAR","name":"VARCHAR","tool_use_id":"VARCHAR","is_error":"BOOLEAN"}]'), recursive := true)
				FROM read_json(FILES)
			), calls AS (
				SELECT max(name) AS tool, bool_or(is_error) AS failed FROM blocks
				WHERE type LIKE '%tool_use' OR type LIKE '%tool_result' GROUP BY coalesce(tool_use_id, id)
			)
			SELECT tool, count(*), count(*) FILTER (failed) FROM calls WHERE tool IS NOT NULL GROUP BY tool ORDER BY tool`,
		columns: `{message: 'STRUCT(content JSON)'}`,
	},
	{
		name:   "tokens per day",
		ofLake: `SELECT ts::DATE AS day, sum(input_tokens), sum(output_tokens) FROM usage GROUP BY day ORDER BY day`,
		ofFiles: `WITH messages AS (
				SELECT min(timestamp) AS ts, max(message.usage.input_tokens) AS input, max(message.usage.output_tokens) AS output
				FROM read_json(FILES)
				WHERE message.usage IS NOT NULL AND message.model != '<synthetic>' GROUP BY message.id
			)
			SELECT ts::DATE AS day, sum(input), sum(output) FROM messages GROUP BY day ORDER BY day`,
		columns: `{timestamp: 'TIMESTAMPTZ', message: 'STRUCT(id VARCHAR, model VARCHAR, usage STRUCT(input_tokens BIGINT, output_tokens BIGINT))'}`,
	},
}

// queryRows times whole processes over 1 GB of transcripts, and checks that the answers are the same.
func queryRows(dir, reel, duck, corpus string) (rows []row, err error) {
	const warmUp, rounds = 1, 5
	files := filepath.Join(dir, "history")
	if err := writeHistory(files, corpus, 1e9); err != nil {
		return nil, err
	}
	var ours, theirs string
	for _, arguments := range [][]string{{"import", files}, {"flush", "--once", "--only", "archive,lake"}, {"lake", "compact"}} {
		if _, err := printing(dir, &ours, reel, arguments...)(); err != nil {
			return nil, fmt.Errorf("reel %s: %w", arguments[0], err)
		}
	}
	for _, q := range questions {
		for _, peer := range [][2]string{{"read_json", "ignore_errors = true"}, {"read_json, given columns", "columns = " + q.columns}} {
			r := row{work: q.name + ", 1 GB", peerName: peer[0]}
			ofFiles := strings.Replace(q.ofFiles, "FILES", fmt.Sprintf("'%s/*.jsonl', format = 'newline_delimited', %s", files, peer[1]), 1)
			if err := r.measure(warmUp, rounds, printing(dir, &ours, reel, "query", "--format=csv", q.ofLake), printing(dir, &theirs, duck, ofFiles)); err != nil {
				return rows, err
			}
			if _, ours, _ = strings.Cut(ours, "\n"); ours != theirs || ours == "" {
				return rows, fmt.Errorf("%s: the lake says\n%s\nand %s\n%s", q.name, ours, r.peerName, theirs)
			}
			rows = append(rows, r)
		}
	}
	return rows, nil
}

// printing runs a program in a scratch home, and keeps what it printed.
func printing(dir string, output *string, program string, arguments ...string) contender {
	return func() (time.Duration, error) {
		cmd := exec.Command(program, arguments...)
		cmd.Stderr, cmd.Env = os.Stderr, []string{"HOME=" + dir, "REEL_HOME=" + filepath.Join(dir, "lake-home"), "TZ=UTC"}
		began := time.Now()
		text, err := cmd.Output()
		*output = string(text)
		return time.Since(began), err
	}
}
