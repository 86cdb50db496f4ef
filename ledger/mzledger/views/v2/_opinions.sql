-- Each episode of an unflagged run as its headline scorer saw it, and again for each later scorer of its
-- run and family. An episode that broke is broke for them all, so that a later scorer cannot pass over it.
CREATE VIEW _opinions AS
WITH episode AS MATERIALIZED (
    SELECT
        run, family, task, arm, model, config, seed, attempt, fixture_digest, "commit",
        outcome, clean, scorer, value, ruled_out, score_seq, first_seq, cost_usd
    FROM episodes
    WHERE flag IS NULL
),
later AS MATERIALIZED (
    SELECT run, family, task, arm, model, config, seed, attempt, scorer, facts, passed, broke, value
    FROM _episode_events
    WHERE kind = 'score' AND run IN (SELECT run FROM _run_notes WHERE NOT only_scores)
        AND seq NOT IN (SELECT score_seq FROM episode WHERE score_seq IS NOT NULL)
)
SELECT
    run, family, task, fixture_digest, "commit", model, arm, config, ruled_out, first_seq,
    scorer, NULL::VARCHAR AS later_scorer, outcome, value, cost_usd
FROM episode
UNION ALL
SELECT
    run, family, task, fixture_digest, "commit", model, arm, config, ruled_out, first_seq,
    scorer, scorer,
    CASE
        WHEN episode.outcome IN ('unreachable', 'not_run', 'harness_error') THEN episode.outcome
        WHEN episode.clean IS false OR later.broke THEN 'broke'
        WHEN later.passed < later.facts THEN 'disagreed'
        WHEN later.facts > 0 THEN 'working'
        WHEN episode.outcome = 'broke' THEN 'broke'
        ELSE 'unscored'
    END,
    later.value, cost_usd
FROM (SELECT * EXCLUDE (scorer, value) FROM episode) AS episode
JOIN (SELECT DISTINCT run, family, arm, model, config, scorer FROM later) USING (run, family, arm, model, config)
LEFT JOIN later USING (run, family, task, arm, model, config, seed, attempt, scorer);
