package datahubsync

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"example.com/sluice/shared/hubsync"
	"example.com/sluice/shared/runner"
)

// losses lists the records that have expired unread.
func (s *source) losses(survey hubsync.Survey, last hubsync.Checkpoint) (lost runner.Losses) {
	keptFrom := time.Now().AddDate(0, 0, -survey.Topic.Lifecycle)
	// With no position to tell by, it goes by time. `earliest` asks for at least what came since the job began.
	if last.Topic == "" && survey.BeginsAtExpiry() {
		return runner.LostBefore(keptFrom, s.job.Source.String(), cmp.Or(s.start.Time, s.call.Control().Began), s.job.End)
	}
	for _, shard := range survey.Shards {
		if shard.Next < min(shard.Oldest, shard.End) {
			lost = append(lost, s.lost(records(shard.ID, shard.Next, min(shard.Oldest, shard.End)), last.Done, keptFrom))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(last.Next)) {
		listed := slices.ContainsFunc(survey.Shards, func(shard hubsync.Shard) bool { return shard.ID == id })
		if !listed && !slices.Contains(last.Drained, id) {
			lost = append(lost, s.lost(fmt.Sprintf("shard %s (from record %d on)", id, last.Next[id]), last.Done, keptFrom))
		}
	}
	return lost
}

func records(shard string, from, to int64) string {
	return fmt.Sprintf("shard %s (records %d to %d)", shard, from, to-1)
}

func (s *source) lost(where string, from, to time.Time) runner.Loss {
	return runner.Loss{Where: where + " of " + s.job.Source.String(), From: from, To: to}
}
