//go:build cgo

package main

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reel/reel/flush/lake"
)

var (
	explainPrefix = regexp.MustCompile(`(?i)^\s*EXPLAIN(\s+ANALY[SZ]E)?\s`)
	// These get round the locked settings and can name a file to write, or hide a call that does.
	refusedFunction = regexp.MustCompile(`(?i)"function_name":"(enable_\w+|query|json_execute_serialized_sql)"`)
	errNotSelect    = errors.New("a query cannot change anything: it must be one SELECT, DESCRIBE, SHOW, SUMMARIZE, or EXPLAIN of a SELECT")
)

// statement is a query that only reads.
type statement struct {
	text     string
	explains bool
	// tree is DuckDB's parse, as JSON.
	tree string
}

// parse runs nothing. Preparing would run all but the last of several statements.
func (e *engine) parse(ctx context.Context, query string) (statement, error) {
	selection := explainPrefix.ReplaceAllString(query, "")
	s := statement{text: query, explains: selection != query}
	rows, err := e.QueryContext(ctx, "SELECT json_serialize_sql("+quote(selection)+")::VARCHAR", nil)
	if err != nil {
		return s, err
	}
	defer rows.Close()
	tree := make([]driver.Value, 1)
	if err := rows.Next(tree); err != nil {
		return s, err
	}
	s.tree = fmt.Sprint(tree[0])
	if gjson.Get(s.tree, "error_type").Str == "parser" {
		return s, errors.New(gjson.Get(s.tree, "error_message").Str)
	} else if gjson.Get(s.tree, "statements.#").Int() != 1 {
		return s, errNotSelect
	}
	if match := refusedFunction.FindStringSubmatch(s.tree); match != nil {
		return s, fmt.Errorf("a query cannot change anything, so it cannot call %s", match[1])
	}
	if strings.Contains(s.tree, `"class":"PARAMETER"`) {
		return s, errors.New("a query has no parameters; write the values into it")
	}
	return s, nil
}

var (
	tableName = regexp.MustCompile(`"table_name":"([^"]*)"`)
	indirect  = regexp.MustCompile(`"type":"(TABLE_FUNCTION|SHOW_REF)"`)
)

// needs returns the relations that the statement reads, since creating them all
// takes longer than most queries. If it names anything else, it may need any.
func (s statement) needs(all []lake.Relation) (needed []lake.Relation) {
	var names []string
	for _, match := range tableName.FindAllStringSubmatch(s.tree, -1) {
		name := strings.ToLower(match[1])
		defined := strings.Contains(s.tree, `"key":"`+match[1]+`"`) // by WITH
		names = append(names, name)
		if !defined && !slices.ContainsFunc(all, func(r lake.Relation) bool { return r.Name == name }) {
			return all
		}
	}
	if indirect.MatchString(s.tree) {
		return all
	}
	for _, r := range slices.Backward(all) {
		if slices.Contains(names, r.Name) {
			needed = slices.Insert(needed, 0, r)
			names = append(names, r.Uses...)
		}
	}
	return needed
}
