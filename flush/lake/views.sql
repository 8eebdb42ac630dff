-- The tables hold every repeat that the logs have, in any order. These views remove the repeats by the rules of
-- internal/session, and a test holds the two equal. docs/format.md describes the tables' columns.
--
-- A view chooses rows by their short columns, and then joins on rank to get the text.
-- So no query has to hold all the text at once.
--
-- An item that several sessions have, as forks do, belongs to the one with the least claim. That is the session which
--   1. does not mark it as inherited,
--   2. gives it the earliest time,
--   3. was not forked after that time, and
--   4. comes first in session_precedence.

-- Each generation of each transcript. Its lines are superseded from the offset current_bytes on.
CREATE VIEW file_generations AS
SELECT generation,
	arg_max(captured, rank) AS captured,
	arg_max(current_bytes, rank) AS current_bytes,
	arg_max_null(forked, rank) AS forked
FROM lake.generation_rows
GROUP BY generation
HAVING NOT arg_max(refiled, rank);

-- A fork's messages have the same times as the original's, until the two part.
-- The session that ends there comes first, or else the one that goes on sooner.
CREATE VIEW session_precedence AS
SELECT session_id, row_number() OVER (ORDER BY list_sort(list_distinct(list(ts))), session_id) AS precedence
FROM lake.message_rows
WHERE hook IS NULL
GROUP BY session_id;

-- The records of messages, calls and results that are not superseded.
CREATE VIEW current_records AS
WITH records AS (
	SELECT generation, file_offset, thread, ts, record, NULL AS result_record
	FROM lake.message_rows
	UNION ALL
	SELECT generation, file_offset, CASE WHEN tool IS NOT NULL THEN thread END, ts, record, result_record
	FROM lake.call_rows
)
SELECT thread, ts, record, result_record
FROM records JOIN lake.file_generations USING (generation)
WHERE file_offset < current_bytes;

-- How far each thread's transcript has come. It covers all that hooks reported until then.
CREATE VIEW thread_ends AS
SELECT thread, max(ts) AS thread_end
FROM lake.current_records
GROUP BY thread;

-- The settings from each point of a session on. Where records have no ids and a fork
-- copies them with new times, only the origin and the turn show what is a copy.
CREATE VIEW turn_settings AS
SELECT session_id,
	{ts: ts, file_offset: file_offset} AS since,
	max(turn) AS turn,
	max(model) AS model,
	min(min(origin)) OVER (PARTITION BY session_id) AS origin
FROM lake.turn_rows
GROUP BY session_id, ts, file_offset;

CREATE VIEW messages AS
-- Every row from a transcript, under an id that a fork's copy has too.
WITH named AS (
	SELECT id, rank, ts, session_id, generation, file_offset, inherited, link, kind, model
	FROM lake.message_rows
	WHERE fork_key IS NULL
	UNION ALL
	SELECT
		concat_ws('/',
			CASE WHEN per_turn THEN concat_ws('/', coalesce(t.origin, m.session_id), t.turn) END,
			fork_key,
			dense_rank() OVER (PARTITION BY m.session_id, CASE WHEN per_turn THEN t.turn END, fork_key ORDER BY m.ts)),
		rank, m.ts, m.session_id, generation, m.file_offset, inherited, link, kind,
		CASE WHEN role = 'assistant' THEN coalesce(m.model, t.model) END
	FROM (FROM lake.message_rows WHERE fork_key IS NOT NULL) m
	ASOF LEFT JOIN lake.turn_settings t ON m.session_id = t.session_id AND {ts: m.ts, file_offset: m.file_offset} >= t.since
),
-- The least preference is the best: a current line, or else the last one captured. A reply grows as it is written again.
copies AS (
	SELECT named.*,
		file_offset >= current_bytes AS superseded,
		(superseded, if(superseded, -captured, 0), if(kind = 'reply', -file_offset, file_offset), -rank) AS preference,
		(inherited, ts, greatest(ts, forked)) AS claim
	FROM named JOIN lake.file_generations USING (generation)
),
-- One row for each message of each session.
per_session AS (
	SELECT id, session_id,
		arg_min({rank: rank, link: link}, preference) AS best,
		max(model) AS model,
		bool_and(superseded) AS superseded,
		min(claim) AS claim
	FROM copies
	GROUP BY id, session_id
),
-- One row for each message, with the session that it belongs to.
owned AS (
	SELECT id,
		arg_min(best.rank, (claim, precedence)) AS rank,
		max(model) AS model,
		arg_min(superseded, (claim, precedence)) AS superseded
	FROM per_session JOIN lake.session_precedence USING (session_id)
	GROUP BY id
),
-- The Nth report of a text by one kind of hook is the same message as the Nth by another, or the Nth in the transcript.
hook_reports AS (
	SELECT rank, ts, link, thread, dense_rank() OVER (PARTITION BY link, hook ORDER BY ts, id) AS nth
	FROM lake.message_rows
	WHERE hook IS NOT NULL
),
late_reports AS (
	SELECT link, nth, arg_min(rank, (ts, rank)) AS rank
	FROM hook_reports LEFT JOIN lake.thread_ends USING (thread)
	GROUP BY link, nth
	HAVING arg_min(ts > thread_end OR thread_end IS NULL, (ts, rank))
),
hook_only AS (
	SELECT r.rank
	FROM late_reports r LEFT JOIN per_session s ON r.link = s.best.link AND NOT s.superseded
	GROUP BY r.rank, r.nth
	HAVING r.nth > count(s.id)
),
kept AS (
	SELECT id, rank, model, superseded FROM owned
	UNION ALL
	SELECT NULL, rank, NULL, false FROM hook_only
)
SELECT coalesce(kept.id, m.id) AS id, session_id, agent, ts, role, kind, coalesce(m.model, kept.model) AS model, text, superseded
FROM lake.message_rows m JOIN kept USING (rank);

-- Each text that a message has had. One with a fork_key is named by its text, so it has only one.
CREATE VIEW message_versions AS
WITH latest AS (FROM lake.messages)
FROM latest
UNION ALL
SELECT id,
	arg_min(m.session_id, (m.session_id != latest.session_id, m.session_id)),
	min(m.agent), min(m.ts), min(m.role), min(m.kind), min(m.model), m.text, true
FROM lake.message_rows m JOIN latest USING (id)
WHERE m.text != latest.text
GROUP BY id, m.text;

-- The steps are those of messages. A row of call_rows has a call if it has a tool, and a result if it has is_error.
CREATE VIEW tool_calls AS
WITH named AS (
	SELECT key AS name, rank, ts, session_id, generation, file_offset, inherited, link, is_error
	FROM lake.call_rows
	WHERE fork_key IS NULL AND tool IS NOT NULL
	UNION ALL
	SELECT xor(fork_key, dense_rank() OVER (PARTITION BY session_id, fork_key ORDER BY ts, key)),
		rank, ts, session_id, generation, file_offset, inherited, link, is_error
	FROM lake.call_rows
	WHERE fork_key IS NOT NULL AND tool IS NOT NULL
),
copies AS (
	SELECT named.*,
		file_offset >= current_bytes AS superseded,
		(superseded, if(superseded, -captured, 0), file_offset, -rank) AS preference,
		(inherited, ts, greatest(ts, forked)) AS claim
	FROM named JOIN lake.file_generations USING (generation)
),
per_session AS (
	SELECT name, session_id,
		arg_min(rank, preference) AS call,
		if(bool_and(superseded),
			arg_min(rank, preference) FILTER (is_error IS NOT NULL),
			arg_min(rank, preference) FILTER (is_error IS NOT NULL AND NOT superseded)) AS result,
		min(link) AS link,
		min(ts) AS called,
		bool_and(superseded) AS superseded,
		min(claim) AS claim
	FROM copies
	GROUP BY name, session_id
),
owned AS (
	SELECT unnest(arg_min({call: call, result: result, link: link, called: called, superseded: superseded}, (claim, precedence, session_id)))
	FROM per_session LEFT JOIN lake.session_precedence USING (session_id)
	GROUP BY name
),
-- What came with the id of a call whose own row has no result, until another call got that id.
followers AS (
	SELECT owned.call, r.rank, r.hook, r.ended,
		r.is_error IS NOT NULL AND (r.hook IS NOT NULL OR r.tool IS NULL) AS is_lone_result,
		r.hook IS NULL AND r.tool IS NOT NULL AND r.ts > owned.called AS is_later_call
	FROM owned JOIN lake.call_rows r USING (link) LEFT JOIN lake.file_generations g USING (generation)
	WHERE owned.result IS NULL AND coalesce(r.ended, r.ts) >= owned.called
		AND (owned.superseded OR r.hook IS NOT NULL OR r.file_offset < g.current_bytes)
	QUALIFY r.ended <= min(if(is_later_call, r.ts, 'infinity')) OVER (PARTITION BY owned.call)
),
lone_results AS (
	SELECT call, arg_min(rank, (hook IS NOT NULL, ended, rank)) AS result
	FROM followers
	WHERE is_lone_result
	GROUP BY call
),
-- A linked call has an id that hooks and transcripts agree on. Others go by their order, as messages do.
hook_reports AS (
	SELECT rank, link, linked, thread, is_error,
		coalesce(ended, ts) AS fired,
		if(linked, 1, dense_rank() OVER (PARTITION BY link, hook ORDER BY fired, key)) AS nth
	FROM lake.call_rows
	WHERE hook IS NOT NULL AND tool IS NOT NULL
),
-- A linked call is late if its last report is, and any other if its first is.
late_reports AS (
	SELECT link, nth,
		arg_min(rank, (fired, rank)) AS call,
		arg_min(rank, (fired, rank)) FILTER (is_error IS NOT NULL) AS result
	FROM hook_reports LEFT JOIN lake.thread_ends USING (thread)
	GROUP BY link, nth
	HAVING arg_min(fired > thread_end OR thread_end IS NULL, if(linked, -epoch_us(fired), epoch_us(fired)))
),
hook_only AS (
	SELECT r.call, r.result
	FROM late_reports r LEFT JOIN per_session s ON r.link = s.link AND NOT s.superseded
	GROUP BY r.call, r.result, r.nth
	HAVING r.nth > count(s.name)
),
kept AS (
	SELECT call, coalesce(owned.result, lone_results.result) AS result, superseded FROM owned LEFT JOIN lone_results USING (call)
	UNION ALL
	SELECT call, result, false FROM hook_only
)
SELECT c.id, c.session_id, c.agent, c.tool, c.ts,
	coalesce(
		r.duration_ms,
		CASE WHEN r.rank != c.rank AND r.ended != c.ts THEN greatest(epoch_ms(r.ended) - epoch_ms(c.ts), 0) END
	) AS duration_ms,
	r.is_error, c.input, r.result, superseded
FROM kept
JOIN lake.call_rows c ON c.rank = kept.call
LEFT JOIN lake.call_rows r ON r.rank = kept.result;

-- Superseded lines count too, since their tokens were spent.
CREATE VIEW usage AS
-- The id leaves out the turn, since a turn may begin by repeating the last figures.
WITH named AS (
	FROM lake.usage_rows WHERE NOT per_turn
	UNION ALL
	SELECT u.* REPLACE (
		concat_ws('/', coalesce(t.origin, u.session_id), u.message_id) AS message_id,
		coalesce(u.model, t.model) AS model)
	FROM (FROM lake.usage_rows WHERE per_turn) u
	ASOF LEFT JOIN lake.turn_settings t ON u.session_id = t.session_id AND {ts: u.ts, file_offset: u.file_offset} >= t.since
),
copies AS (
	SELECT named.*, (inherited, ts, greatest(ts, forked), precedence, session_id, file_offset) AS claim
	FROM named
	JOIN lake.file_generations USING (generation)
	LEFT JOIN lake.session_precedence USING (session_id)
)
-- A message's figures only grow from line to line, so the final ones are the greatest.
SELECT message_id,
	unnest(arg_min({session_id: session_id, agent: agent, model: model}, claim)),
	min(ts) AS ts,
	max(input_tokens) AS input_tokens,
	max(output_tokens) AS output_tokens,
	max(cache_read_tokens) AS cache_read_tokens,
	max(cache_write_tokens) AS cache_write_tokens
FROM copies
GROUP BY message_id;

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
		AND (needs IS NULL OR needs IN (SELECT unnest([record, result_record]) FROM lake.current_records))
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
