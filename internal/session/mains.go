package session

import (
	"io"
	"path/filepath"

	"github.com/reel/reel/codec/transcript"
)

// MainFile is what it takes to know a session's main transcript again, in whatever folder it now lies.
type MainFile struct {
	Name            string `json:"name"`
	SizeBytes       int64  `json:"size_bytes"`
	HasConversation bool   `json:"has_conversation"`
}

// MainFiles describes the session's main transcript, and the earlier ones of its own that it continues.
func (c *Catalog) MainFiles() (files []MainFile, err error) {
	pages, err := c.ownPages()
	for _, page := range pages {
		files = append(files, MainFile{
			Name:            filepath.Base(page.Plan.Transcript.Path),
			SizeBytes:       page.Plan.SizeBytes(),
			HasConversation: c.contentOf(page.Plan, hasConversation) == hasConversation,
		})
	}
	return files, err
}

// OwnPlans returns the plans of the session's own transcripts that a reader takes: its pages, and then its subagents'.
func (c *Catalog) OwnPlans() (plans []Plan, err error) {
	pages, err := c.ownPagesAndSubagents()
	for _, page := range pages {
		plans = append(plans, page.Plan)
	}
	return plans, err
}

func (c *Catalog) ownPagesAndSubagents() ([]Page, error) {
	pages, err := c.ownPages()
	for _, t := range c.Current() {
		if plan, begun := t.Latest(); begun && t.Role == transcript.SubagentFile {
			pages = append(pages, Page{Catalog: c, Plan: plan, EndBytes: wholeFile})
		}
	}
	return pages, err
}

// IsWiped reports whether the text of the transcript at path has no conversation. It reads only until it finds one.
func IsWiped(text io.Reader, path string) (bool, error) {
	reader := transcript.Reader{Path: path}
	buffer := make([]byte, 32<<10)
	for {
		n, err := text.Read(buffer)
		if holdsConversation(reader.Read(buffer[:n])) {
			return false, nil
		}
		if err == io.EOF {
			return !holdsConversation(reader.Rest()), nil
		}
		if err != nil {
			return false, err
		}
	}
}
