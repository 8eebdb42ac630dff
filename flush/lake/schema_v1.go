package lake

import (
	_ "embed"

	"github.com/reel/reel/flush/lake/internal/ducklake"
)

//go:embed schema_v1.sql
var viewsV1SQL string

// schemaV1 reads the snapshots of the first release. Neither it nor its views may change.
func schemaV1() ducklake.Schema {
	entry := func(more ...column) []column {
		return append([]column{number("rank"), instant("ts"), text("session_id"), text("agent"), number("file_offset")}, more...)
	}
	return ducklake.Schema{
		Tables: []ducklake.Table{
			eventsSchema(),
			{Name: messagesTable, Columns: entry(longText("id"), text("role"), text("kind"), text("model"), text("cwd"), longText("text"))},
			{Name: callsTable, Columns: entry(
				longText("id"), text("tool"), number("duration_ms"), boolean("is_error"), longText("input"), longText("result"),
			)},
			{Name: usageTable, Columns: entry(
				longText("message_id"), text("model"),
				number("input_tokens"), number("output_tokens"), number("cache_read_tokens"), number("cache_write_tokens"),
			)},
			{Name: turnsTable, Columns: entry(text("origin"), text("turn"), text("model"), text("cwd"))},
		},
		Views: parseViews(viewsV1SQL),
	}
}
