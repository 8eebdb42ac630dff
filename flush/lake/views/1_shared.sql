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

-- The earliest known ancestor of each session that is a fork, or a fork of a fork, up to eight headers back.
CREATE VIEW session_origins AS
-- A fork's header comes before its copy of the original's, which may name an earlier one.
WITH parents AS (
	SELECT session_id, arg_max(origin, (file_offset, origin)) AS origin
	FROM lake.turn_rows
	WHERE origin != session_id
	GROUP BY session_id
),
-- Each step doubles the reach. With a recursive query here, DuckDB could not use the views in a correlated subquery.
within_2 AS (SELECT a.session_id, coalesce(b.origin, a.origin) AS origin FROM parents a LEFT JOIN parents b ON b.session_id = a.origin),
within_4 AS (SELECT a.session_id, coalesce(b.origin, a.origin) AS origin FROM within_2 a LEFT JOIN within_2 b ON b.session_id = a.origin)
SELECT a.session_id, coalesce(b.origin, a.origin) AS origin FROM within_4 a LEFT JOIN within_4 b ON b.session_id = a.origin;

-- The settings from each point of a session on. Where records have no ids and a fork copies them with new times,
-- only the turn shows what is a copy. Its scope is the same in every copy: its UUID, or else its name and its origin.
CREATE VIEW turn_settings AS
WITH changes AS (
	SELECT session_id, lane, ts, file_offset, max(turn) AS turn, max(model) AS model, max(service_tier) AS service_tier
	FROM lake.turn_rows
	GROUP BY ALL
),
settings AS (
	SELECT session_id, lane, {ts: ts, file_offset: file_offset} AS since,
		last_value(turn IGNORE NULLS) OVER so_far AS turn,
		last_value(model IGNORE NULLS) OVER so_far AS model,
		last_value(service_tier IGNORE NULLS) OVER so_far AS service_tier
	FROM changes
	WINDOW so_far AS (PARTITION BY session_id, lane ORDER BY ts, file_offset)
)
SELECT session_id, lane, since, model, service_tier,
	if(length(turn) = 36, turn, concat_ws('/', coalesce(origin, session_id), turn)) AS scope
FROM settings LEFT JOIN lake.session_origins USING (session_id);
