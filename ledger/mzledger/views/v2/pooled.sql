-- Citable episodes, pooled only where family, task, digest, commit, arm, model and config all agree.
-- n = working + disagreed + broke. What n leaves out stands beside it, and `works_floor` and
-- `works_ceiling` give the rate had all of that failed, or worked. `cost_n` episodes have a known cost.
CREATE MACRO _pool(counted) AS TABLE
WITH tallied AS MATERIALIZED (
    SELECT
        family, task, fixture_digest, "commit", arm, model, config,
        tally(kept AND outcome = 'working') AS working,
        tally(kept AND outcome = 'disagreed') AS disagreed,
        tally(kept AND outcome = 'broke') AS broke,
        tally(kept AND outcome = 'unscored') AS unscored,
        tally(kept AND outcome = 'unreachable') AS unreachable,
        tally(kept AND outcome = 'not_run') AS not_run,
        tally(kept AND outcome = 'harness_error') AS harness_error,
        tally(ruled_out) AS ruled_out,
        (sum(facts) FILTER (kept))::BIGINT AS facts,
        (sum(passed) FILTER (kept))::BIGINT AS passed,
        _dollars(sum(_trillionths(cost_usd)) FILTER (kept)) AS cost_usd,
        tally(kept AND cost_usd IS NOT NULL) AS cost_n,
        max(CASE WHEN NOT ruled_out AND NOT is_unrecorded(fixture_digest, "commit") THEN _recency(occurred_at, recorded_at, first_seq) END) AS recency,
        min(first_seq) AS first_seq
    FROM query_table(counted)
    GROUP BY family, task, fixture_digest, "commit", arm, model, config
),
current_pair AS (
    SELECT family, task, arg_max(fixture_digest, recency) AS current_digest, arg_max("commit", recency) AS current_commit
    FROM tallied
    WHERE recency IS NOT NULL
    GROUP BY family, task
),
sized AS (
    SELECT
        *,
        working + disagreed + broke AS n,
        unscored + unreachable + not_run + harness_error AS left_out,
        _superseded_by(fixture_digest, "commit", current_digest, current_commit) AS superseded_by
    FROM tallied
    LEFT JOIN current_pair USING (family, task)
)
SELECT
    family, task, fixture_digest, "commit", arm, model, config,
    n, working, disagreed, broke, unscored, unreachable, not_run, harness_error, ruled_out,
    ratio(working, n) AS works,
    wilson_low(working, n) AS works_low,
    wilson_high(working, n) AS works_high,
    wilson_text(working, n) AS works_text,
    ratio(working, n + left_out) AS works_floor,
    ratio(working + left_out, n + left_out) AS works_ceiling,
    facts, passed, superseded_by IS NOT NULL AS superseded, superseded_by, first_seq, cost_usd, cost_n
FROM sized;

CREATE VIEW pooled AS
WITH counted AS (SELECT *, NOT ruled_out AS kept FROM _judged WHERE flag IS NULL)
FROM _pool('counted');

CREATE VIEW pooled_before_rulings AS
WITH counted AS (SELECT *, true AS kept FROM _judged WHERE flag IS NULL)
FROM _pool('counted');
