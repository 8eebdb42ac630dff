-- The tables hold every repeat that the logs have, in any order. These views remove the repeats by the rules of
-- internal/session, and a test holds the two equal. docs/format.md describes the tables' columns.
--
-- One view chooses rows by their short columns, and another joins on rank to get the text. So no query has to
-- hold all the text at once. In a single view, DuckDB would also read the text that a query does not ask for.
--
-- An item that several sessions have, as forks do, belongs to the one with the least claim. That is the session which
--   1. still has it,
--   2. does not mark it as inherited,
--   3. gives it the earliest time,
--   4. was not forked after that time,
--   5. had a hook fire by that time, and
--   6. comes first in session_precedence.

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
WITH ordered AS (
	SELECT session_id, row_number() OVER (ORDER BY list_sort(list_distinct(list(ts))), session_id) AS precedence
	FROM lake.message_rows
	WHERE hook IS NULL
	GROUP BY session_id
), hooked AS (
	SELECT session_id, min(first_hook) AS first_hook FROM lake.activity_rows GROUP BY session_id
)
FROM hooked LEFT JOIN ordered USING (session_id);

-- The records of messages, calls and results in transcripts.
CREATE VIEW transcript_records AS
WITH records AS (
	SELECT generation, file_offset, thread, ts, record, NULL AS result_record
	FROM lake.message_rows
	UNION ALL
	SELECT generation, file_offset, CASE WHEN tool IS NOT NULL THEN thread END, ts, record, result_record
	FROM lake.call_rows
)
SELECT thread, ts, record, result_record, file_offset >= current_bytes AS superseded
FROM records JOIN lake.file_generations USING (generation);

-- How far each thread's transcript has ever come. It covers all that hooks reported until then.
CREATE VIEW thread_ends AS
SELECT thread, max(ts) AS thread_end
FROM lake.transcript_records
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

-- The row of message_rows for each message.
CREATE VIEW chosen_messages AS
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
copies AS MATERIALIZED (
	SELECT named.*, captured, forked, file_offset >= current_bytes AS superseded
	FROM named JOIN lake.file_generations USING (generation)
),
-- Most messages have one row, and are spared the slower steps.
repeated AS (
	SELECT id FROM copies GROUP BY id HAVING count(*) > 1
),
-- The least preference is the best: a current line, or else the last one captured. A reply grows as it is written again.
rivals AS (
	SELECT *, (superseded, if(superseded, -captured, 0), if(kind = 'reply', -file_offset, file_offset), -rank) AS preference
	FROM copies SEMI JOIN repeated USING (id)
),
-- One row for each such message in each session.
per_session AS (
	SELECT id, session_id,
		arg_min(rank, preference) AS rank,
		max(model) AS model,
		bool_and(superseded) AS superseded,
		min((superseded, inherited, ts, greatest(ts, forked), first_hook IS NULL OR first_hook > ts, precedence, session_id)) AS claim
	FROM rivals JOIN lake.session_precedence USING (session_id)
	GROUP BY id, session_id
),
-- One row for each message, from the session that it belongs to.
owned AS (
	SELECT id, rank, model, superseded
	FROM copies ANTI JOIN repeated USING (id)
	UNION ALL
	SELECT id, arg_min(rank, claim), max(model), bool_and(superseded)
	FROM per_session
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
	FROM late_reports r LEFT JOIN copies USING (link)
	GROUP BY r.rank, nth
	HAVING nth > count(DISTINCT id)
)
SELECT id, rank, model, superseded FROM owned
UNION ALL
SELECT NULL, rank, NULL, false FROM hook_only;

CREATE VIEW messages AS
SELECT coalesce(chosen.id, m.id) AS id, session_id, agent, ts, role, kind, coalesce(m.model, chosen.model) AS model, text, superseded
FROM lake.message_rows m JOIN lake.chosen_messages chosen USING (rank);

-- Each text that a message has had. One with a fork_key is named by its text, so it has only one.
CREATE VIEW message_versions AS
WITH latest AS (FROM lake.messages),
others AS (
	SELECT m.*, m.session_id != latest.session_id AND file_offset < current_bytes AS is_current_in_fork, latest.session_id AS owner
	FROM lake.message_rows m JOIN latest USING (id) JOIN lake.file_generations USING (generation)
	WHERE m.text != latest.text
)
FROM latest
UNION ALL
SELECT id, arg_min(session_id, (NOT is_current_in_fork, session_id != owner, session_id)),
	min(agent), min(ts), min(role), min(kind), min(model), text, NOT bool_or(is_current_in_fork)
FROM others
GROUP BY id, text;

-- The rows of call_rows for each call and for its result. The steps are those of chosen_messages.
CREATE VIEW chosen_calls AS
WITH short_rows AS MATERIALIZED (
	SELECT rank, ts, ended, session_id, file_offset, inherited, thread, link, linked, key, fork_key, hook, captured, forked,
		tool IS NOT NULL AS has_call,
		is_error IS NOT NULL AS has_result,
		file_offset >= current_bytes AS superseded
	FROM lake.call_rows LEFT JOIN lake.file_generations USING (generation)
	WHERE hook IS NOT NULL OR current_bytes IS NOT NULL
),
copies AS MATERIALIZED (
	SELECT key AS name, *
	FROM short_rows
	WHERE has_call AND hook IS NULL AND fork_key IS NULL
	UNION ALL
	SELECT xor(fork_key, dense_rank() OVER (PARTITION BY session_id, fork_key ORDER BY ts, key)), *
	FROM short_rows
	WHERE has_call AND hook IS NULL AND fork_key IS NOT NULL
),
repeated AS (
	SELECT name FROM copies GROUP BY name HAVING count(*) > 1
),
rivals AS (
	SELECT *, (superseded, if(superseded, -captured, 0), file_offset, -rank) AS preference
	FROM copies SEMI JOIN repeated USING (name)
),
per_session AS (
	SELECT name, session_id,
		arg_min(rank, preference) AS call,
		if(bool_and(superseded),
			arg_min(rank, preference) FILTER (has_result),
			arg_min(rank, preference) FILTER (has_result AND NOT superseded)) AS result,
		min(link) AS link,
		min(ts) AS called,
		bool_and(superseded) AS superseded,
		min((superseded, inherited, ts, greatest(ts, forked), first_hook IS NULL OR first_hook > ts, precedence, session_id)) AS claim
	FROM rivals JOIN lake.session_precedence USING (session_id)
	GROUP BY name, session_id
),
owned AS MATERIALIZED (
	SELECT rank AS call, if(has_result, rank, NULL) AS result, link, ts AS called, superseded
	FROM copies ANTI JOIN repeated USING (name)
	UNION ALL
	SELECT unnest(arg_min({call: call, result: result, link: link, called: called, superseded: superseded}, claim))
	FROM per_session
	GROUP BY name
),
-- What came with the id of a call whose own row has no result, until another call got that id.
followers AS (
	SELECT owned.call, r.rank, r.hook, r.ended,
		r.has_result AND (r.hook IS NOT NULL OR NOT r.has_call) AS is_lone_result,
		r.hook IS NULL AND r.has_call AND r.ts > owned.called AS is_later_call
	FROM owned JOIN short_rows r USING (link)
	WHERE owned.result IS NULL AND coalesce(r.ended, r.ts) >= owned.called AND (owned.superseded OR r.superseded IS NOT TRUE)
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
	SELECT rank, link, linked, thread, has_result,
		coalesce(ended, ts) AS fired,
		if(linked, 1, dense_rank() OVER (PARTITION BY link, hook ORDER BY fired, key)) AS nth
	FROM short_rows r ANTI JOIN copies t ON r.link = t.link AND r.linked
	WHERE has_call AND hook IS NOT NULL
),
-- A linked call is late if its last report is, and any other if its first is.
late_reports AS (
	SELECT link, nth,
		arg_min(rank, (fired, rank)) AS call,
		arg_min(rank, (fired, rank)) FILTER (has_result) AS result
	FROM hook_reports LEFT JOIN lake.thread_ends USING (thread)
	GROUP BY link, nth
	HAVING arg_min(fired > thread_end OR thread_end IS NULL, if(linked, -epoch_us(fired), epoch_us(fired)))
),
hook_only AS (
	SELECT call, result
	FROM late_reports LEFT JOIN copies USING (link)
	GROUP BY call, result, nth
	HAVING nth > count(DISTINCT name)
)
SELECT call, coalesce(owned.result, lone_results.result) AS result, superseded FROM owned LEFT JOIN lone_results USING (call)
UNION ALL
SELECT call, result, false FROM hook_only;

CREATE VIEW tool_calls AS
SELECT c.id, c.session_id, c.agent, c.tool, c.ts,
	coalesce(
		r.duration_ms,
		CASE WHEN r.rank != c.rank AND r.ended != c.ts THEN greatest(epoch_ms(r.ended) - epoch_ms(c.ts), 0) END
	) AS duration_ms,
	r.is_error, c.input, r.result, superseded
FROM lake.chosen_calls chosen
JOIN lake.call_rows c ON c.rank = chosen.call
LEFT JOIN lake.call_rows r ON r.rank = chosen.result;

-- Superseded lines count like any others, since their tokens were spent.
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
	SELECT named.*,
		(inherited, ts, greatest(ts, forked), first_hook IS NULL OR first_hook > ts, precedence, session_id, file_offset) AS claim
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
