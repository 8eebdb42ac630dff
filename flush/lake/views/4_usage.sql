-- The request of each row of usage_rows that needs other rows to be understood. See transcript.Basis for the rules.
CREATE VIEW resolved_usage AS
WITH settled AS MATERIALIZED (
	SELECT rank, u.ts, u.session_id, u.file_offset, message_id, basis, kind, file, key, api_id, record, parent, final,
		t.model, t.service_tier, coalesce(t.scope, u.session_id) AS scope
	FROM (FROM lake.usage_rows SEMI JOIN lake.file_generations USING (generation) WHERE basis != 'key' OR model IS NULL) u
	ASOF LEFT JOIN lake.turn_settings t
		ON u.session_id = t.session_id AND u.lane = t.lane AND {ts: u.ts, file_offset: u.file_offset} >= t.since
),
-- By likeness: the last line of each chain, and when a response like it last ended.
chain_ends AS (
	SELECT rank, ts, session_id, key, model, service_tier, kind,
		max(if(final, ts, NULL)) OVER (PARTITION BY session_id, key ORDER BY ts GROUPS UNBOUNDED PRECEDING EXCLUDE GROUP) AS ended
	FROM settled
	ANTI JOIN (SELECT session_id, api_id, parent AS record FROM settled WHERE basis = 'likeness') USING (session_id, api_id, record)
	WHERE basis = 'likeness'
),
-- By response and by totals: all but the totals that are stale.
repeated_totals AS (
	SELECT rank FROM settled WHERE basis = 'totals'
	QUALIFY key = lag(key) OVER (PARTITION BY session_id, file ORDER BY ts, file_offset)
),
inherited_totals AS (
	SELECT rank
	FROM settled
	SEMI JOIN (SELECT scope FROM settled WHERE basis = 'response') USING (scope)
	JOIN (SELECT key, min(ts) AS earliest FROM settled GROUP BY key) USING (key)
	WHERE basis = 'totals' AND ts > earliest
),
fresh AS (
	FROM settled ANTI JOIN repeated_totals USING (rank) ANTI JOIN inherited_totals USING (rank)
	WHERE basis IN ('response', 'totals')
),
referenced AS (
	SELECT scope, api_id, min(kind) AS given_kind FROM settled WHERE basis = 'reference' GROUP BY ALL
)
SELECT rank, model, service_tier, kind, message_id FROM settled WHERE basis = 'key'
UNION ALL
SELECT rank, model, service_tier, kind, concat_ws('/', key, epoch_ms(min(ts) OVER (PARTITION BY session_id, key, ended))) FROM chain_ends
UNION ALL
SELECT rank, model, service_tier, coalesce(given_kind, kind),
	concat_ws('/', scope, message_id, dense_rank() OVER (PARTITION BY session_id, scope, message_id, basis ORDER BY key))
FROM fresh LEFT JOIN referenced USING (scope, api_id);

-- Superseded lines count like any others, since their tokens were spent.
CREATE VIEW usage AS
WITH named AS (
	SELECT u.* REPLACE (
		coalesce(r.message_id, u.message_id) AS message_id,
		coalesce(r.kind, u.kind) AS kind,
		coalesce(u.model, r.model) AS model,
		coalesce(u.service_tier, r.service_tier) AS service_tier)
	FROM lake.usage_rows u LEFT JOIN lake.resolved_usage r USING (rank)
	WHERE basis = 'key' OR r.rank IS NOT NULL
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
