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
			CASE WHEN per_turn THEN coalesce(t.scope, m.session_id) END,
			fork_key,
			dense_rank() OVER (PARTITION BY m.session_id, CASE WHEN per_turn THEN t.scope END, fork_key ORDER BY m.ts)),
		rank, m.ts, m.session_id, generation, m.file_offset, inherited, link, kind,
		CASE WHEN role = 'assistant' THEN coalesce(m.model, t.model) END
	FROM (FROM lake.message_rows WHERE fork_key IS NOT NULL) m
	ASOF LEFT JOIN (FROM lake.turn_settings WHERE lane = '') t ON m.session_id = t.session_id AND {ts: m.ts, file_offset: m.file_offset} >= t.since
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
