// Package term prints untrusted text safely. Whatever an agent recorded may hold
// sequences that a terminal acts on, so it reaches a person only through this package.
//
//	table := term.NewTable(os.Stdout, term.ScreenOf(os.Stdout),
//		term.Column{Name: "SESSION"},
//		term.Column{Name: "TITLE", Cut: term.CutEnd},
//	)
//	table.Row(session.ID, session.Title)
//	err := table.Flush()
//
// [Table], [WriteJSON], [Results] and [Progress] escape what they are given. For other
// output, call [Escape] or [EscapeBlock] first, and then measure, cut and paint.
//
// The functions and [Progress] are safe for concurrent use. [Table] and [Results] are not.
package term
