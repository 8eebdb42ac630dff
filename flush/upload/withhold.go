package upload

import (
	"bytes"
	"slices"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
)

// withhold returns the frames with a stand-in for each that Options.Withhold picks, so
// that the numbers stay dense, and makes m say so.
func (s *Sink) withhold(frames []flush.Frame, m *Metadata) ([]flush.Frame, error) {
	if s.options.Withhold == nil {
		return frames, nil
	}
	picked, err := s.options.Withhold(frames)
	if err != nil || len(picked) == 0 {
		return frames, err
	}
	frames = slices.Clone(frames)
	var encoder codec.Encoder
	for _, i := range picked {
		standIn, err := encoder.Encode(&codec.Event{Time: frames[i].Event().Time, Scope: "upload", Name: "Withheld", ActorKind: "system"})
		if err != nil {
			return nil, err
		}
		frames[i].Payload = bytes.Clone(standIn)
	}
	// A session's end stays, since an earlier object may have its beginning.
	sent, _ := describe(frames, len(frames))
	m.SentSHA256, m.Began = sent.FramesSHA256, slices.DeleteFunc(m.Began, func(session string) bool { return !slices.Contains(sent.Began, session) })
	return frames, nil
}
