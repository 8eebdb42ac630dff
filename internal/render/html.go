package render

import (
	"bufio"
	"crypto/sha256"
	_ "embed" // for the page's template and style
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"time"

	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/term"
)

const htmlLines = 60

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
)

// HTML writes one page that has no script, and whose policy lets it load nothing.
func (d Document) HTML(output io.Writer) error {
	anchors := map[*session.Item]string{}
	for it := range d.Session.All() {
		anchors[it] = fmt.Sprint("s", len(anchors)+1)
	}
	page, err := template.New("page").Funcs(template.FuncMap{
		"step":   func(it *session.Item) step { return d.step(it, htmlLines) },
		"anchor": func(it *session.Item) string { return anchors[it] },
		"name":   func(t *session.Thread) string { return oneLine(t.Name, maxLabelBytes) },
		"clock":  func(t time.Time) string { return t.Local().Format(time.TimeOnly) },
		"stamp":  term.Time,
		"tally":  tally,
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	sum := sha256.Sum256([]byte(pageStyle))
	w := bufio.NewWriter(output)
	if err := page.Execute(w, map[string]any{
		"Title": d.title(), "Facts": d.facts(), "Thread": &d.Session.Thread, "Chart": chartOf(d),
		"Style": template.CSS(pageStyle), "StyleHash": base64.StdEncoding.EncodeToString(sum[:]),
	}); err != nil {
		return err
	}
	return w.Flush()
}
