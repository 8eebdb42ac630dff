package ducklake

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// ages divide a table's files into a few scans, each with the time of its newest
// row as a filter. DuckDB drops a scan whose filter contradicts the query's, so a
// question about the last hour opens no older file. A scan for each file would
// skip more exactly, and take too long to plan.
var ages = []time.Duration{time.Hour, 24 * time.Hour, 7 * 24 * time.Hour, 31 * 24 * time.Hour}

var duckDBTypes = map[Type]string{
	Boolean: "BOOLEAN", Int32: "INTEGER", Int64: "BIGINT", Timestamp: "TIMESTAMPTZ", Varchar: "VARCHAR", Blob: "BLOB", Map: "MAP(VARCHAR, VARCHAR)",
}

// scan is the files that one read_parquet reads.
type scan struct {
	paths   []string
	newest  time.Time
	partial bool
}

// SQL returns statements that give a DuckDB without the DuckLake extension the table,
// as a view. They create an empty table of the same name in the schema inlined, for
// the caller to fill with c.Inlined. DuckDB must work in the lake's folder.
func (c Contents) SQL(now time.Time, inlined string) string {
	var names, columns []string
	for _, column := range c.Table.Columns {
		names = append(names, quoteName(column.Name))
		columns = append(columns, quoteName(column.Name)+" "+duckDBTypes[column.Type])
	}
	holder := quoteName(inlined) + "." + quoteName(c.Table.Name)
	parts := []string{"SELECT * FROM " + holder}
	for _, s := range c.scans(now) {
		parts = append(parts, "SELECT "+strings.Join(names, ", ")+" FROM "+c.scanSQL(s))
	}
	return fmt.Sprintf("CREATE TABLE %s (%s);\nCREATE VIEW %s AS\n%s;\n",
		holder, strings.Join(columns, ", "), quoteName(c.Table.Name), strings.Join(append(parts[1:], parts[0]), "\nUNION ALL "))
}

// scans returns the oldest first.
func (c Contents) scans(now time.Time) (scans []scan) {
	const unbounded = 0
	groups := make([]scan, 2*(len(ages)+2))
	for _, f := range c.Files {
		group := unbounded
		if !f.Newest.IsZero() {
			age, _ := slices.BinarySearch(ages, now.Sub(f.Newest))
			group = len(ages) - age + 1
		}
		group *= 2
		if f.Partial {
			group++
		}
		s := &groups[group]
		s.paths, s.partial = append(s.paths, quoteText(f.Path)), f.Partial
		if s.newest.IsZero() || f.Newest.After(s.newest) {
			s.newest = f.Newest
		}
	}
	return slices.DeleteFunc(groups, func(s scan) bool { return len(s.paths) == 0 })
}

// scanSQL states the columns by field id, which also spares DuckDB from opening a file to learn them.
func (c Contents) scanSQL(s scan) string {
	fields, filter := c.Table.columns(), "true"
	if !s.newest.IsZero() {
		filter = fmt.Sprintf("%s <= make_timestamptz(%d::BIGINT)", quoteName(c.Table.timeField().Name), s.newest.UnixMicro())
	}
	if s.partial {
		fields, filter = append(fields, snapshotField), fmt.Sprintf("%s AND %s <= %d", filter, snapshotField.Name, c.Snapshot)
	}
	var schema []string
	for _, f := range fields {
		schema = append(schema, fmt.Sprintf("%d: {name: %s, type: '%s', default_value: NULL}", f.id, quoteText(f.Name), duckDBTypes[f.Type]))
	}
	return fmt.Sprintf("read_parquet([%s], hive_partitioning = false, schema = MAP {%s}) WHERE %s",
		strings.Join(s.paths, ", "), strings.Join(schema, ", "), filter)
}

func quoteText(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
