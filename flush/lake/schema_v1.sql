-- The tables hold whatever repeats the logs have, in any order. Of the rows that say
-- the same thing, these views keep the one with the lowest rank. They choose it from
-- the short columns and then join, so that no query has to hold all the text at once.

-- What was in force at each point of a Codex session. Its records have no ids, and a
-- fork copies them with new times, so only the origin and the turn show what is a copy.
CREATE VIEW codex_turns AS
SELECT session_id, (ts, file_offset) AS place, max(turn) AS turn, max(model) AS model,
	min(min(origin)) OVER (PARTITION BY session_id) AS origin
FROM lake.turn_rows GROUP BY session_id, ts, file_offset;

CREATE VIEW messages AS
WITH named AS (
	SELECT id, rank, model FROM lake.message_rows WHERE agent IS DISTINCT FROM 'codex'
	UNION ALL
	SELECT concat_ws('/', coalesce(t.origin, m.session_id), t.turn, m.id,
			dense_rank() OVER (PARTITION BY m.session_id, t.turn, m.id ORDER BY m.ts)),
		m.rank, CASE WHEN m.role = 'assistant' THEN t.model END
	FROM (SELECT * FROM lake.message_rows WHERE agent = 'codex') m
	ASOF LEFT JOIN lake.codex_turns t ON m.session_id = t.session_id AND (m.ts, m.file_offset) >= t.place
), kept AS (SELECT id, min(rank) AS rank, max(model) AS model FROM named GROUP BY id)
SELECT kept.id, m.session_id, m.agent, m.ts, m.role, m.kind, kept.model, m.text
FROM lake.message_rows m JOIN kept USING (rank);

-- A gateway may give one id to unrelated calls, and a result that came with another tool's call is not this one's.
CREATE VIEW tool_calls AS
WITH kept AS (
	SELECT min(rank) FILTER (tool IS NOT NULL) AS call,
		CASE WHEN min(tool) FILTER (file_offset IS NOT NULL) != max(tool) FILTER (file_offset IS NOT NULL)
			THEN min(rank) FILTER (tool IS NOT NULL) ELSE min(rank) FILTER (is_error IS NOT NULL) END AS result
	FROM lake.call_rows GROUP BY id
)
SELECT c.id, c.session_id, c.agent, c.tool, c.ts,
	coalesce(r.duration_ms, CASE WHEN r.rank != c.rank THEN greatest(epoch_ms(r.ts) - epoch_ms(c.ts), 0) END) AS duration_ms,
	r.is_error, c.input, r.result
FROM kept JOIN lake.call_rows c ON c.rank = kept.call LEFT JOIN lake.call_rows r ON r.rank = kept.result;

-- A message's figures only grow from line to line, so the final ones are the greatest.
CREATE VIEW usage AS
WITH named AS (
	SELECT * FROM lake.usage_rows WHERE agent IS DISTINCT FROM 'codex'
	UNION ALL
	SELECT u.* REPLACE (concat_ws('/', coalesce(t.origin, u.session_id), u.message_id) AS message_id, t.model AS model)
	FROM (SELECT * FROM lake.usage_rows WHERE agent = 'codex') u
	ASOF LEFT JOIN lake.codex_turns t ON u.session_id = t.session_id AND (u.ts, u.file_offset) >= t.place
)
SELECT message_id, arg_min(session_id, rank) AS session_id, arg_min(agent, rank) AS agent, arg_min(model, rank) AS model, min(ts) AS ts,
	max(input_tokens) AS input_tokens, max(output_tokens) AS output_tokens,
	max(cache_read_tokens) AS cache_read_tokens, max(cache_write_tokens) AS cache_write_tokens
FROM named GROUP BY message_id;

-- A frame whose records have no time has that of its capture, which may be months later.
CREATE VIEW sessions AS
WITH seen AS (
	SELECT correlation_id AS session_id, mode(handle) AS agent, count(*) AS events,
		coalesce(min(ts) FILTER (detail['reel.untimed'] IS NULL), min(ts)) AS started,
		coalesce(max(ts) FILTER (detail['reel.untimed'] IS NULL), max(ts)) AS ended,
		arg_min(detail['cwd'], ts) AS cwd
	FROM lake.events WHERE correlation_id != '' GROUP BY correlation_id
), said AS (
	SELECT session_id, arg_min(cwd, rank) AS cwd, arg_min(prompt, rank) AS first_prompt
	FROM (
		SELECT session_id, rank, cwd, CASE WHEN kind = 'prompt' THEN text END AS prompt FROM lake.message_rows
		UNION ALL SELECT session_id, rank, cwd, NULL FROM lake.turn_rows
	) GROUP BY session_id
)
SELECT session_id, agent, started, ended, events, coalesce(said.cwd, seen.cwd) AS cwd, first_prompt
FROM seen LEFT JOIN said USING (session_id);
