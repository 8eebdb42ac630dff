package index

import (
	"slices"
	"time"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/store"
)

// UnknownTypes counts the records whose types their dialects do not know, those of the latest sessions first.
//
// A session's counts are kept in a cache until it has more frames. Of the other sessions it reads the latest
// that fit in maxBytes. Unread is how many that leaves, which count as they did when they were last read.
func UnknownTypes(s store.Store, view *store.View, maxBytes int64) (counts transcript.TypeCounts, unread int, err error) {
	all, err := view.Sessions()
	if err != nil {
		return nil, 0, err
	}
	all = slices.DeleteFunc(all, func(s archive.Session) bool { return s.TranscriptBytes == 0 })
	slices.Reverse(all)
	known := loadCache[transcript.TypeCounts](s.TypesPath(), typesVersion(), all)
	defer known.save()
	var due []archive.Session
	for _, summary := range all {
		_, fresh := known.get(summary)
		switch {
		case fresh:
		case summary.TranscriptBytes > maxBytes:
			unread++
		default:
			due = append(due, summary)
			maxBytes -= summary.TranscriptBytes
		}
	}
	if err := known.refresh(view, due, readUnknownTypes, nil); err != nil {
		return nil, 0, err
	}
	for _, summary := range all {
		own, _ := known.get(summary)
		for _, count := range own {
			counts.Add(count)
		}
	}
	return counts, unread, nil
}

func typesVersion() uint64 {
	return transcript.KnownTypesDigest() + uint64(transcript.ParserVersion())
}

// readUnknownTypes reads each file as it would be restored, so a record counts once however often it was captured.
func readUnknownTypes(view *store.View, id string) (counts transcript.TypeCounts, err error) {
	catalog, err := session.Scan(view, id, time.Time{})
	if err != nil {
		return nil, err
	}
	plans, err := catalog.OwnPlans()
	if err != nil {
		return nil, err
	}
	for _, plan := range plans {
		t := plan.Transcript
		counter := transcript.NewTypeCounter(transcript.Lookup(t.Agent), t.Path)
		if counter == nil || isJournal(t) {
			continue
		}
		if err := catalog.WriteTo(counter, plan); err != nil {
			return nil, err
		}
		for _, count := range counter.Counts() {
			counts.Add(count)
		}
	}
	return counts, nil
}

// isJournal reports whether t is one of the files in other formats that lie among subagents' transcripts.
func isJournal(t *session.Transcript) bool {
	return t.Role == transcript.SubagentFile && transcript.Lookup(t.Agent) == transcript.Unknown
}
