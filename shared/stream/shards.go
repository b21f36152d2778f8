package stream

import (
	"context"
	"errors"
	"slices"
	"strings"

	"example.com/sluice/shared/job"
	"example.com/sluice/shared/logwrite"
	"example.com/sluice/shared/runner"
	"example.com/sluice/shared/sls"
)

// trackShards keeps the list of shards in the control record. A read-only shard
// vanishes once its data has expired, and only that list can tell that it did.
func trackShards(ctx context.Context, call *runner.Call, shards []sls.Shard) error {
	var listed []int
	for _, shard := range shards {
		listed = append(listed, shard.ID)
	}
	clearFaultsExcept(call, listed)
	known := call.Control().Shards
	all := withBorn(known, listed)
	retired, err := retire(ctx, call, slices.DeleteFunc(slices.Clone(all), func(id int) bool { return slices.Contains(listed, id) }))
	if len(retired) == 0 && len(all) == len(known) {
		return err
	}
	return errors.Join(err, call.ChangeControl(ctx, func(control *runner.Control) bool {
		control.Shards = slices.DeleteFunc(withBorn(control.Shards, listed), func(id int) bool {
			totals, gone := retired[id]
			control.Retired.Add(totals)
			return gone
		})
		return true
	}))
}

// withBorn adds the shards born since known was stored. They are numbered in order from 0,
// and the newest is always listed, so this includes those that came and went unseen.
func withBorn(known, listed []int) []int {
	all, next := slices.Clone(known), 0
	if len(known) > 0 {
		next = slices.Max(known) + 1
	}
	for ; len(listed) > 0 && next <= slices.Max(listed); next++ {
		all = append(all, next)
	}
	return all
}

// clearFaultsExcept ends the faults of shards that are gone, which no success
// ever would. A late invocation may record one after its shard was retired.
func clearFaultsExcept(call *runner.Call, listed []int) {
	for failing := range call.Control().Faults {
		if strings.HasPrefix(failing, scopePrefix) && !slices.ContainsFunc(listed, func(id int) bool { return scope(id) == failing }) {
			call.Fault(failing, nil)
		}
	}
}

// retire finishes with shards that are gone, and returns the totals of those it is done with.
// It delivers a stored batch, which outlives its source, and answers for what was never read.
func retire(ctx context.Context, call *runner.Call, gone []int) (map[int]job.Counts, error) {
	var lost runner.Losses
	retired := map[int]job.Counts{}
	for _, shard := range gone {
		outcome, err := logwrite.Stream[Position]{Records: call.Records, Key: Key(shard), Name: Key(shard), Source: vanished{}}.Drain(ctx, call)
		if call.Fault(scope(shard), err); err != nil || outcome.State.Batch != nil {
			continue
		}
		unread, err := unreadOf(ctx, call, shard, outcome.State.Position)
		if err != nil {
			return nil, err
		}
		lost, retired[shard] = append(lost, unread...), outcome.State.Totals
	}
	if err := call.Expired(ctx, lost...); err != nil {
		return nil, err
	}
	return retired, nil
}

// vanished is the logwrite.Source of a shard that is gone.
type vanished struct{}

func (vanished) Ready(context.Context, Position) (bool, error) { return false, nil }

func (vanished) Fill(_ context.Context, from Position, _ *logwrite.Builder, _ logwrite.Caution) (Position, bool, error) {
	return from, false, nil
}
