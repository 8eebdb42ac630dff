package main

import "github.com/reel/reel/bench/report"

// benchmark gives one row or several, whose names go on from its own.
type benchmark struct {
	name string
	run  func(*harness) ([]report.Row, error)
}

func benchmarks() []benchmark {
	return []benchmark{
		{"hook/empty", hookInEmptyHome},
		{"hook/installed", installedHooks},
		{"append/dirty", appendToDirtyPages},
		{"append/128B", appendFixed(128, 10)},
		{"append/1KiB", appendFixed(1<<10, 3)},
		{"append/16KiB", appendFixed(16<<10, 1.3)},
		{"append/corpus", appendCorpus},
		{"latency", latencyAtFixedRate},
		{"writers", manyWriters},
		{"synced", sharedSyncs},
		{"wake", wakeLatency},
		{"socket", socketAppends},
		{"import", importCorpus},
		{"lake", buildLake},
		{"size", storeSizes},
		{"replay", replayCorpus},
		{"hook/history", hookWithHistory},
		{"scale/open", openAfterKill},
		{"scale/status", statusByHistory},
		{"scale/restore", restoreByHistory},
		{"scale/answers", answersByHistory},
		{"scale/capture", captureByTranscript},
		{"scale/flush", flushByFlushes},
		{"flusher/idle", idleFlusher},
		{"flusher/memory", flusherMemory},
		{"import/memory", importMemory},
		{"huge", hugeFrame},
		{"fleet", fleetRows},
		{"query", queryRows},
		{"answers", answerRows},
		{"ui", uiRows},
	}
}
