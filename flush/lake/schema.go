package lake

import (
	_ "embed"
	"strings"

	"github.com/reel/reel/flush/lake/internal/ducklake"
)

const (
	eventsTable   = "events"
	messagesTable = "message_rows"
	callsTable    = "call_rows"
	usageTable    = "usage_rows"
	turnsTable    = "turn_rows"
)

//go:embed views.sql
var viewsSQL string

// schema has no column that rows.go does not fill in the same order.
func schema() ducklake.Schema {
	type column = ducklake.Column
	text := func(name string) column { return column{Name: name, Type: ducklake.Varchar} }
	long := func(name string) column { return column{Name: name, Type: ducklake.Varchar, Bulky: true} }
	number := func(name string) column { return column{Name: name, Type: ducklake.Int64} }
	flag := func(name string) column { return column{Name: name, Type: ducklake.Boolean} }
	ts := column{Name: "ts", Type: ducklake.Timestamp}
	said := func(more ...column) []column {
		return append([]column{number("rank"), ts, text("session_id"), text("agent"), number("file_offset")}, more...)
	}
	return ducklake.Schema{
		Tables: []ducklake.Table{
			{Name: eventsTable, Columns: []column{
				text("log"), number("seq"), ts, text("scope"), text("event"), text("correlation_id"), text("handle"), text("actor_kind"),
				{Name: "dunbar_layer", Type: ducklake.Int32}, flag("alarm_immediate"),
				{Name: "detail", Type: ducklake.Map, Bulky: true}, {Name: "payload", Type: ducklake.Blob},
			}},
			{Name: messagesTable, Columns: said(long("id"), text("role"), text("kind"), text("model"), text("cwd"), long("text"))},
			{Name: callsTable, Columns: said(long("id"), text("tool"), number("duration_ms"), flag("is_error"), long("input"), long("result"))},
			{Name: usageTable, Columns: said(long("message_id"), text("model"),
				number("input_tokens"), number("output_tokens"), number("cache_read_tokens"), number("cache_write_tokens"))},
			{Name: turnsTable, Columns: said(text("origin"), text("turn"), text("model"), text("cwd"))},
		},
		Views: views(),
		Notes: ducklake.Notes{versionNote: version},
	}
}

// views takes views.sql apart.
func views() (views []ducklake.View) {
	for _, text := range strings.Split(viewsSQL, "CREATE VIEW ")[1:] {
		name, text, _ := strings.Cut(text, " AS\n")
		text, _, _ = strings.Cut(text, ";\n")
		views = append(views, ducklake.View{Name: name, SQL: strings.ReplaceAll(text, "lake.", ducklake.Qualifier)})
	}
	return views
}
