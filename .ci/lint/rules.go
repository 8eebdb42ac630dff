//go:build ruleguard

// Package gorules has the project's own lint rules, which golangci-lint runs through gocritic's ruleguard.
// It is a module of its own in go.work, so that Reel's users do not depend on the rule language.
package gorules

import "github.com/quasilyte/go-ruleguard/dsl"

// What may follow the header of an "if". A pattern has no wildcard for "any else", so each shape is spelled out.
// An "else if" is also matched as an "if" of its own.
const (
	body       = ` { $*_ }`
	bodyElse   = body + ` else` + body
	chain2     = body + ` else if $*_` + body
	chain2Else = chain2 + ` else` + body
	chain3     = chain2 + ` else if $*_` + body
	chain3Else = chain3 + ` else` + body
	chain4     = chain3 + ` else if $*_` + body
	chain4Else = chain4 + ` else` + body
)

// headerDoesWork refuses a header whose first statement is anything but a declaration.
func headerDoesWork(m dsl.Matcher) {
	const h = `if $init; $_`
	m.Match(h+body, h+bodyElse, h+chain2, h+chain2Else, h+chain3, h+chain3Else, h+chain4, h+chain4Else,
		`switch $init; { $*_ }`, `switch $init; $_ { $*_ }`, `switch $init; $_.(type) { $*_ }`, `switch $init; $_ := $_.(type) { $*_ }`).
		Where(m["init"].Text != "" && !m["init"].Text.Matches(`^\w+(,\s*\w+)*\s*:=`)).
		Report(`a header only declares what its condition tests: put this statement on a line of its own`)
}

// headerDeclaresUntested refuses a header that declares only names which its condition does not use.
func headerDeclaresUntested(m dsl.Matcher) {
	const one = `$a := $_; $cond`
	m.Match(`switch `+one+body, `if `+one+body, `if `+one+bodyElse, `if `+one+chain2, `if `+one+chain2Else,
		`if `+one+chain3, `if `+one+chain3Else, `if `+one+chain4, `if `+one+chain4Else).
		Where(!m["cond"].Contains(`$a`)).
		Report(`the condition does not use $a: declare it on a line of its own`)

	const two = `$a, $b := $*_; $cond`
	m.Match(`switch `+two+body, `if `+two+body, `if `+two+bodyElse, `if `+two+chain2, `if `+two+chain2Else,
		`if `+two+chain3, `if `+two+chain3Else, `if `+two+chain4, `if `+two+chain4Else).
		Where(!m["cond"].Contains(`$a`) && !m["cond"].Contains(`$b`)).
		Report(`the condition uses neither $a nor $b: declare them on a line of their own`)

	const three = `$a, $b, $c := $*_; $cond`
	m.Match(`switch `+three+body, `if `+three+body, `if `+three+bodyElse, `if `+three+chain2, `if `+three+chain2Else,
		`if `+three+chain3, `if `+three+chain3Else, `if `+three+chain4, `if `+three+chain4Else).
		Where(!m["cond"].Contains(`$a`) && !m["cond"].Contains(`$b`) && !m["cond"].Contains(`$c`)).
		Report(`the condition uses none of $a, $b and $c: declare them on a line of their own`)

	const four = `$a, $b, $c, $d := $*_; $cond`
	m.Match(`switch `+four+body, `if `+four+body, `if `+four+bodyElse, `if `+four+chain2, `if `+four+chain2Else,
		`if `+four+chain3, `if `+four+chain3Else, `if `+four+chain4, `if `+four+chain4Else).
		Where(!m["cond"].Contains(`$a`) && !m["cond"].Contains(`$b`) && !m["cond"].Contains(`$c`) && !m["cond"].Contains(`$d`)).
		Report(`the condition uses none of $a, $b, $c and $d: declare them on a line of their own`)
}
