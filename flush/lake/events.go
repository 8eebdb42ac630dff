package lake

import (
	"errors"
	"slices"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush/lake/internal/ducklake"
)

// eventRow returns an event as a row of the table events.
func eventRow(log string, e *codec.Event) ducklake.Row {
	return ducklake.Row{
		log, int64(e.Seq), e.Time, e.Scope, e.Name, e.CorrelationID, e.Handle, e.ActorKind, e.DunbarLayer, e.AlarmImmediate, e.Detail, e.Payload,
	}
}

// eventOf undoes [eventRow].
func eventOf(row ducklake.Row) (log string, e *codec.Event, err error) {
	if slices.Contains(row[:3], nil) {
		return "", nil, errors.New("a row of events is not whole")
	}
	return value[string](row[0]), &codec.Event{
		Seq:            uint64(value[int64](row[1])),
		Time:           value[time.Time](row[2]),
		Scope:          value[string](row[3]),
		Name:           value[string](row[4]),
		CorrelationID:  value[string](row[5]),
		Handle:         value[string](row[6]),
		ActorKind:      value[string](row[7]),
		DunbarLayer:    value[int32](row[8]),
		AlarmImmediate: value[bool](row[9]),
		Detail:         value[map[string]string](row[10]),
		Payload:        value[[]byte](row[11]),
	}, nil
}

// value gives the zero value for NULL.
func value[T any](cell any) T {
	v, _ := cell.(T)
	return v
}
