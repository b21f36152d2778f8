package export

// The ledger knows windows by their scheduled times. After an edit to the job, or a change
// of the clocks, two windows may have logs or a partition in common. So each partition
// also has a record of the receive times whose logs it holds.

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"example.com/sluice/shared/checkpoint"
	"example.com/sluice/shared/job"
	"example.com/sluice/shared/load"
	"example.com/sluice/shared/schedule"
	"example.com/sluice/shared/spans"
)

// heldKey names the record of a plan's partition. Dynamic partitions share one.
func heldKey(plan *load.Plan) string {
	return fmt.Sprintf("partitions/%.16x", sha256.Sum256([]byte(plan.Route+" "+plan.Partition)))
}

// A delivery is what a plan adds to that record, once it is loaded.
type delivery struct {
	Key     string      `json:"key"`
	Times   spans.Times `json:"times"`
	Replace bool        `json:"replace,omitempty"`
}

// maxHeldSpans bounds the record of windows that have gaps between them.
const maxHeldSpans = 100

func noteDelivery(ctx context.Context, records checkpoint.Store, loaded json.RawMessage) error {
	var d delivery
	if err := json.Unmarshal(loaded, &d); err != nil {
		return err
	}
	_, err := checkpoint.Update(ctx, records, d.Key, func(held *spans.Times) (bool, error) {
		if d.Replace {
			*held = nil
		}
		all := held.With(d.Times...)
		*held = all[max(len(all)-maxHeldSpans, 0):]
		return true, nil
	})
	return err
}

// clockChange is more than any zone's clocks go back by.
const clockChange = 2 * time.Hour

// wanted returns the times to load for the window, in a partition that holds some already.
func (s *source) wanted(held spans.Times) (spans.Times, error) {
	own, j := spans.Times{{From: s.window.From, To: s.window.To}}, s.instance.Job
	switch {
	case j.Export.Truncate:
	case s.instance.Force || j.Window != "": // such windows may be meant to overlap
		return own, nil
	default:
		return own.Without(held...), nil
	}
	near := spans.Time{From: s.window.From.Add(-clockChange), To: s.window.To.Add(clockChange)}
	others := slices.DeleteFunc(held.Without(own...), func(t spans.Time) bool { return !t.Overlaps(near) })
	if len(others) == 0 || j.Schedule == "" || j.Export.DynamicPartition {
		return own, nil
	}
	if shared, err := alwaysShares(j, s.window.Scheduled); shared || err != nil {
		return own, err // replacing each other is what the job asks of its windows
	}
	if !s.instance.Force {
		return own.With(others...), nil
	}
	// A forced run mends a partition, so it keeps only what the job as it is now would put there.
	table, err := endless(j, s.window.Scheduled.Location(), s.window.Scheduled)
	if err == nil {
		table, err = table.Range(near.From, near.To.Add(time.Second))
	}
	if err != nil {
		return nil, err
	}
	for w, ok := table.Next(time.Time{}); ok; w, ok = table.Next(w.Scheduled) {
		if times := (spans.Time{From: w.From, To: w.To}); w.Partition == s.window.Partition && others.Overlap(times) {
			own = own.With(times)
		}
	}
	return own, nil
}

func endless(j *job.Job, zone *time.Location, start time.Time) (*schedule.Timetable, error) {
	changed := *j
	changed.Zone, changed.End = zone, time.Time{}
	return schedule.New(&changed, start)
}

// sampledWindows reaches past clockChange even for a job that runs each minute.
const sampledWindows = 240

// alwaysShares reports whether windows close together share partitions even while the clocks stay as they are.
func alwaysShares(j *job.Job, from time.Time) (bool, error) {
	table, err := endless(j, time.FixedZone(from.Zone()), from)
	if err != nil {
		return false, err
	}
	lastEnd := map[string]time.Time{}
	w, more := table.Next(time.Time{})
	for n := 0; more && n < sampledWindows; n++ {
		if end, seen := lastEnd[w.Partition]; seen && w.From.Sub(end) < clockChange {
			return true, nil
		}
		lastEnd[w.Partition] = w.To
		w, more = table.Next(w.Scheduled)
	}
	return false, nil
}
