CREATE VIEW sessions AS
-- An event that is not timed has the time of its capture, which may be months later.
WITH activity AS (
	SELECT session_id,
		coalesce(min(started) FILTER (timed), min(started)) AS started,
		coalesce(max(ended) FILTER (timed), max(ended)) AS ended,
		sum(events)::BIGINT AS events
	FROM lake.activity_rows
	GROUP BY session_id
),
-- See transcript.Clue for the rule.
clues AS (
	SELECT session_id, fact, text, (priority, ordinal, text) AS preference
	FROM lake.clue_rows LEFT JOIN lake.file_generations USING (generation)
	WHERE (generation IS NULL OR file_offset < current_bytes)
		AND (needs IS NULL OR needs IN (SELECT unnest([record, result_record]) FROM lake.transcript_records WHERE NOT superseded))
),
facts AS (
	SELECT session_id,
		arg_min(text, preference) FILTER (fact = 'agent') AS agent,
		arg_min(text, preference) FILTER (fact = 'project') AS cwd,
		arg_min(text, preference) FILTER (fact = 'first_prompt') AS first_prompt,
		arg_min(text, preference) FILTER (fact = 'title') AS title
	FROM clues
	GROUP BY session_id
)
SELECT session_id, coalesce(agent, '') AS agent, started, ended, events, cwd, first_prompt, title
FROM activity LEFT JOIN facts USING (session_id);
