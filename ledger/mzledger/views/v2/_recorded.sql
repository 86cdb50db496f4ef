-- What was recorded for each episode, before any judgement, in one pass over the events. The headline score is
-- that of the plan's scorer, or with no plan the first, unless it came after the run closed.
CREATE VIEW _recorded AS
WITH marked AS (
    SELECT
        events.*,
        CASE WHEN kind = 'iteration' THEN seq END AS as_iteration,
        CASE WHEN kind = 'score' AND coalesce(seq < closed_seq, true) AND coalesce(scorer = plans_scorer, true) THEN seq END AS as_headline
    FROM events
    JOIN _run_notes AS notes ON notes.run = events.run
    LEFT JOIN (SELECT plan, family, scorer AS plans_scorer FROM _plan_families) AS planned
        ON planned.plan = notes.plan AND planned.family = events.family
    WHERE kind IN ('start', 'iteration', 'finish', 'score') AND NOT only_scores
),
gathered AS (
    SELECT
        run, family, task, arm, model, config, seed, attempt, fixture_digest, "commit",
        min(seq) AS first_seq,
        min(recorded_at) AS recorded_at,
        coalesce(min(CASE WHEN kind <> 'score' THEN occurred_at END), arg_min_null(occurred_at, as_headline)) AS occurred_at,
        min(CASE WHEN kind = 'start' THEN seq END) AS start_seq,
        max(as_iteration) AS last_iteration_seq,
        min(CASE WHEN kind = 'finish' THEN seq END) AS finish_seq,
        min(as_headline) AS score_seq,
        coalesce(max(iteration), max(iterations)) AS iterations,
        arg_max_null(clean, as_iteration) AS last_clean,
        any_value(ended_by) AS ended_by,
        any_value(tokens) AS tokens,
        _episode_total(prompt_tokens, kind)::BIGINT AS prompt_tokens,
        _episode_total(completion_tokens, kind)::BIGINT AS completion_tokens,
        _episode_total(reasoning_tokens, kind)::BIGINT AS reasoning_tokens,
        _episode_total(cached_tokens, kind)::BIGINT AS cached_tokens,
        _dollars(_episode_total(_trillionths(cost_usd), kind)) AS cost_usd,
        coalesce(any_value(CASE WHEN kind = 'finish' THEN duration_ms END), arg_min_null(duration_ms, as_headline)) AS duration_ms,
        coalesce(any_value(CASE WHEN kind = 'finish' THEN limit_hit END), arg_min_null(limit_hit, as_headline)) AS limit_hit,
        arg_min_null(scorer, as_headline) AS scorer,
        arg_min_null(facts, as_headline) AS facts,
        arg_min_null(passed, as_headline) AS passed,
        arg_min_null(broke, as_headline) AS broke,
        arg_min_null(failed, as_headline) AS failed,
        arg_min_null(value, as_headline) AS value,
        coalesce(arg_min_null(reason, as_headline), any_value(CASE WHEN kind = 'finish' THEN reason END)) AS reason,
        any_value(CASE WHEN kind = 'start' THEN tags END) AS start_tags,
        any_value(CASE WHEN kind = 'finish' THEN tags END) AS finish_tags,
        arg_min_null(tags, as_headline) AS score_tags
    FROM marked
    GROUP BY run, family, task, arm, model, config, seed, attempt, fixture_digest, "commit"
    UNION ALL BY NAME
    -- Where a run has nothing but one scorer's scores, each is a whole episode, and there is nothing to gather.
    SELECT
        run, family, task, arm, model, config, seed, attempt, fixture_digest, "commit", seq AS first_seq, seq AS score_seq,
        recorded_at, occurred_at, scorer, facts, passed, broke, failed, value, reason, duration_ms, limit_hit, tags AS score_tags
    FROM events
    WHERE kind = 'score' AND run IN (SELECT run FROM _run_notes WHERE only_scores)
)
SELECT
    it.* EXCLUDE (start_tags, finish_tags, score_tags) REPLACE (
        _corrected(it.family, own.relabellings, 'family', it.family, it.arm, it.model) AS family,
        _corrected(it.arm, own.relabellings, 'arm', it.family, it.arm, it.model) AS arm,
        _corrected(it.model, own.relabellings, 'model', it.family, it.arm, it.model) AS model,
        _corrected(it."commit", own.relabellings, 'commit', it.family, it.arm, it.model) AS "commit",
        _corrected(it.occurred_at, own.relabellings, 'date', it.family, it.arm, it.model) AS occurred_at
    ),
    CASE WHEN coalesce(start_tags, finish_tags, score_tags) IS NOT NULL THEN map_concat(start_tags, finish_tags, score_tags) END AS tags,
    own.plan,
    own.flag,
    CASE WHEN own.rulings IS NOT NULL OR everywhere.rulings IS NOT NULL THEN _covering(
        list_concat(own.rulings, everywhere.rulings), own.relabellings,
        it.first_seq, it.family, it.task, it.arm, it.model, it.config, it.seed, it.attempt
    ) END AS rulings
FROM gathered AS it
JOIN _run_notes AS own ON own.run = it.run
LEFT JOIN _task_rulings AS everywhere ON everywhere.task = it.task;
