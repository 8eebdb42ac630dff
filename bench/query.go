package main

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/reel/reel/bench/report"
)

// question is asked of the lake, and twice of the raw files: as read_json comes, and
// told the few columns that it needs, which is the fastest way that we know.
type question struct{ row, name, ofLake, ofFiles, columns string }

const replyType = "STRUCT(id VARCHAR, model VARCHAR, usage STRUCT(input_tokens BIGINT, output_tokens BIGINT))"

var questions = []question{
	{
		row:    "tools",
		name:   "calls and failures per tool",
		ofLake: `SELECT tool, count(*), count(*) FILTER (is_error) FROM tool_calls GROUP BY tool ORDER BY tool`,
		ofFiles: `WITH blocks AS (
				SELECT unnest(from_json(message.content,
					'[{"type":"VARCHAR","id":"VARCHAR","name":"VARCHAR","tool_use_id":"VARCHAR","is_error":"BOOLEAN"}]'), recursive := true)
				FROM read_json(FILES)
			), calls AS (
				SELECT max(name) AS tool, bool_or(is_error) AS failed FROM blocks
				WHERE type LIKE '%tool_use' OR type LIKE '%tool_result' GROUP BY coalesce(tool_use_id, id)
			)
			SELECT tool, count(*), count(*) FILTER (failed) FROM calls WHERE tool IS NOT NULL GROUP BY tool ORDER BY tool`,
		columns: `{message: 'STRUCT(content JSON)'}`,
	},
	{
		row:    "tokens",
		name:   "tokens per day",
		ofLake: `SELECT ts::DATE AS day, sum(input_tokens), sum(output_tokens) FROM usage GROUP BY day ORDER BY day`,
		// Some subagents' replies are only in the progress records of their parents.
		ofFiles: `WITH replies AS (
				SELECT timestamp, from_json(coalesce(to_json(message), to_json(data.message.message)),
					'{"id":"VARCHAR","model":"VARCHAR","usage":{"input_tokens":"BIGINT","output_tokens":"BIGINT"}}') AS reply
				FROM read_json(FILES)
			), messages AS (
				SELECT min(timestamp) AS ts, max(reply.usage.input_tokens) AS input, max(reply.usage.output_tokens) AS output
				FROM replies
				WHERE reply.usage IS NOT NULL AND reply.model != '<synthetic>' GROUP BY reply.id
			)
			SELECT ts::DATE AS day, sum(input), sum(output) FROM messages GROUP BY day ORDER BY day`,
		columns: `{timestamp: 'TIMESTAMPTZ', message: '` + replyType + `', data: 'STRUCT(message STRUCT(message ` + replyType + `))'}`,
	},
}

// queryRows times whole processes over 1 GB of transcripts, and checks that the answers are the same.
func queryRows(h *harness) (rows []report.Row, err error) {
	in, files, sizeBytes := h.home("home"), filepath.Join(h.dir, "history"), pick[int](h, 1e9, 10e6)
	if err := h.writeHistory(files, sizeBytes); err != nil {
		return nil, err
	}
	if err := errors.Join(in.do("import", files), in.do("flush", "--once", "--only", "archive,lake"), in.do("lake", "compact")); err != nil {
		return nil, err
	}
	for _, q := range questions {
		work := q.name + ", over " + report.Bytes.Format(float64(sizeBytes))
		row, err := h.timeRow(work, plan{warmUp: 1, rounds: pick(h, 5, 1)}, q.contenders(in, files)...)
		if err != nil {
			return nil, err
		}
		row.Name = q.row
		rows = append(rows, row)
	}
	return rows, nil
}

func (q question) contenders(in home, files string) []timed {
	var ours []byte
	ofFiles := func(name, option string) timed {
		var theirs []byte
		query := strings.Replace(q.ofFiles, "FILES", fmt.Sprintf("'%s/*.jsonl', format = 'newline_delimited', %s", files, option), 1)
		c := asker(name, &theirs, func() *exec.Cmd { return in.program("bench/duck", query) })
		c.check = func() error {
			if _, rows, _ := bytes.Cut(ours, []byte("\n")); !bytes.Equal(rows, theirs) || len(rows) == 0 {
				return fmt.Errorf("%s: the lake says\n%s\nand the files\n%s", q.name, rows, theirs)
			}
			return nil
		}
		return c
	}
	return []timed{
		asker("Reel", &ours, func() *exec.Cmd { return in.reel("query", "--format=csv", q.ofLake) }),
		ofFiles("read_json", "ignore_errors = true"),
		ofFiles("read_json, given columns", "columns = "+q.columns),
	}
}

// asker keeps the last answer.
func asker(name string, answer *[]byte, ask func() *exec.Cmd) timed {
	return timed{name: name, turn: func() (took time.Duration, err error) {
		*answer, took, err = timeOutput(ask())
		return took, err
	}}
}
