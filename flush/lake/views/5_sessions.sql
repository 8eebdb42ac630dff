CREATE VIEW sessions AS
-- An event that is not timed has the time of its capture, which may be months later.
WITH RECURSIVE activity AS (
	SELECT session_id,
		coalesce(min(started) FILTER (timed), min(started)) AS started,
		coalesce(max(ended) FILTER (timed), max(ended)) AS ended,
		sum(events)::BIGINT AS events
	FROM lake.activity_rows
	GROUP BY session_id
),
-- See transcript.Clue for the rule.
clues AS (
	SELECT session_id, fact, text, priority, (priority, ordinal, text) AS preference
	FROM lake.clue_rows LEFT JOIN lake.file_generations USING (generation)
	WHERE (generation IS NULL OR file_offset < current_bytes)
		AND (needs IS NULL OR needs IN (SELECT unnest([record, result_record]) FROM lake.transcript_records WHERE NOT superseded))
),
facts AS (
	SELECT session_id,
		arg_min(text, preference) FILTER (fact = 'agent') AS agent,
		arg_min(text, preference) FILTER (fact = 'project') AS cwd,
		arg_min(text, preference) FILTER (fact = 'first_prompt') AS first_prompt,
		arg_min(text, preference) FILTER (fact = 'title') AS title,
		arg_min(text, preference) FILTER (fact = 'prompt_title') AS prompt_title,
		min(priority) FILTER (fact = 'title') < 30 AS is_named, -- see transcript.Clue.IsPromptsOwn
		min(text) FILTER (fact = 'parent') AS parent_id,
		min(text) FILTER (fact = 'continues') AS continues
	FROM clues
	GROUP BY session_id
),
-- A fork that has copied nothing begins with the first prompt of its earliest ancestor that has one.
ancestors AS (
	SELECT session_id, continues AS ancestor, [session_id] AS path FROM facts WHERE continues IS NOT NULL
	UNION ALL
	SELECT a.session_id, f.continues, list_append(a.path, a.ancestor)
	FROM ancestors a JOIN facts f ON f.session_id = a.ancestor
	WHERE f.continues IS NOT NULL AND NOT list_contains(a.path, a.ancestor)
),
inherited AS (
	SELECT a.session_id, arg_max(f.first_prompt, len(a.path)) AS prompt, arg_max(f.prompt_title, len(a.path)) AS prompt_title
	FROM ancestors a JOIN facts f ON f.session_id = a.ancestor
	GROUP BY a.session_id
)
SELECT session_id, coalesce(agent, '') AS agent, started, ended, events, cwd,
	coalesce(inherited.prompt, first_prompt) AS first_prompt,
	if(is_named, title, coalesce(inherited.prompt_title, title)) AS title,
	parent_id
FROM activity LEFT JOIN facts USING (session_id) LEFT JOIN inherited USING (session_id);
