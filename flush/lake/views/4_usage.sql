-- The rows of usage_rows that need other rows to be understood, each with the id of its request. See transcript.Basis for the rules.
CREATE VIEW resolved_usage AS
WITH settled AS MATERIALIZED (
	SELECT u.* REPLACE (coalesce(u.model, t.model) AS model, coalesce(u.service_tier, t.service_tier) AS service_tier),
		coalesce(t.scope, u.session_id) AS scope
	FROM (FROM lake.usage_rows SEMI JOIN lake.file_generations USING (generation) WHERE basis != 'key' OR model IS NULL) u
	ASOF LEFT JOIN lake.turn_settings t
		ON u.session_id = t.session_id AND u.lane = t.lane AND {ts: u.ts, file_offset: u.file_offset} >= t.since
),
-- By likeness: the last line of each chain, and when a response like it last ended.
chain_ends AS (
	SELECT *, max(if(final, ts, NULL)) OVER (PARTITION BY session_id, key ORDER BY ts GROUPS UNBOUNDED PRECEDING EXCLUDE GROUP) AS ended
	FROM settled line
	ANTI JOIN (FROM settled WHERE basis = 'likeness') child
		ON child.session_id = line.session_id AND child.parent = line.record AND child.api_id = line.api_id
	WHERE basis = 'likeness'
),
-- By response and by totals: all but the totals that are stale.
fresh AS (
	FROM settled
	WHERE basis IN ('response', 'totals')
	QUALIFY basis = 'response'
		OR key IS DISTINCT FROM lag(key) OVER (PARTITION BY session_id, file, basis ORDER BY ts, file_offset)
		AND NOT (scope IN (SELECT scope FROM settled WHERE basis = 'response') AND ts > min(ts) OVER (PARTITION BY key))
),
referenced AS (
	SELECT scope, api_id, min(kind) AS given_kind FROM settled WHERE basis = 'reference' GROUP BY ALL
)
SELECT * EXCLUDE (scope) FROM settled WHERE basis = 'key'
UNION ALL
SELECT * EXCLUDE (scope, ended) REPLACE (concat_ws('/', key, epoch_ms(min(ts) OVER (PARTITION BY session_id, key, ended))) AS message_id)
FROM chain_ends
UNION ALL
SELECT fresh.* EXCLUDE (scope) REPLACE (
	concat_ws('/', scope, message_id, dense_rank() OVER (PARTITION BY session_id, scope, message_id, basis ORDER BY key)) AS message_id,
	coalesce(given_kind, kind) AS kind)
FROM fresh LEFT JOIN referenced USING (scope, api_id);

-- Superseded lines count like any others, since their tokens were spent.
CREATE VIEW usage AS
WITH named AS (
	FROM lake.usage_rows WHERE basis = 'key' AND model IS NOT NULL
	UNION ALL
	FROM lake.resolved_usage
),
copies AS (
	SELECT named.*,
		(inherited, ts, greatest(ts, forked), first_hook IS NULL OR first_hook > ts, precedence, session_id, file_offset) AS claim
	FROM named
	JOIN lake.file_generations USING (generation)
	LEFT JOIN lake.session_precedence USING (session_id)
)
-- A request's figures only grow from line to line, so the final ones are the greatest.
SELECT message_id,
	unnest(arg_min({session_id: session_id, agent: agent}, claim)),
	-- Running totals name no model, and only have that of their turn.
	coalesce(max(model) FILTER (basis != 'totals'), max(model)) AS model,
	min(ts) AS ts,
	max(input_tokens) AS input_tokens,
	max(output_tokens) AS output_tokens,
	max(cache_read_tokens) AS cache_read_tokens,
	max(cache_write_tokens) AS cache_write_tokens,
	max(cache_write_1h_tokens) AS cache_write_1h_tokens,
	min(kind) AS kind,
	max(speed) AS speed,
	max(service_tier) AS service_tier,
	max(region) AS region,
	max(web_searches) AS web_searches,
	max(web_fetches) AS web_fetches
FROM copies
GROUP BY message_id;
