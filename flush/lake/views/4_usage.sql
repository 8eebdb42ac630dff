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
