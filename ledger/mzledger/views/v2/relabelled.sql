-- These views of single events show corrected labels, as `episodes` does.
CREATE VIEW scores AS
SELECT
    run, family, task, arm, model, config, seed, attempt, fixture_digest, "commit",
    scorer, seq IN (SELECT score_seq FROM _judged WHERE score_seq IS NOT NULL) AS headline,
    facts, passed, broke, failed, value, reason,
    artefacts, extra, seq, id, occurred_at, recorded_at, tags
FROM _episode_events
WHERE kind = 'score';

-- Every iteration. `same_as` is the episode's first earlier one whose candidate has the same bytes.
CREATE VIEW iterations AS
SELECT
    run, family, task, arm, model, config, seed, attempt, fixture_digest, "commit",
    iteration, clean, prompt_tokens, completion_tokens, reasoning_tokens, generate_ms, check_ms, reason,
    CASE WHEN len(candidate) > 0 THEN nullif(
        min(iteration) OVER (PARTITION BY run, family, task, arm, model, config, seed, attempt, candidate),
        iteration
    ) END AS same_as,
    artefacts, extra, seq, id, occurred_at, recorded_at, cached_tokens, cost_usd
FROM (
    SELECT *, list_filter(map_entries(artefacts), lambda entry: regexp_matches(entry.key, '^candidate($|[./])')) AS candidate
    FROM _episode_events
    WHERE kind = 'iteration'
);

-- What each arm of a citable run was given, a row for each setting and value. Nested settings are
-- named by path, as in `budget.calls`.
CREATE VIEW arm_settings AS
WITH given AS (
    SELECT DISTINCT run, family, "commit", model, arm, config, settings
    FROM _episode_events
    WHERE kind = 'start' AND json_valid(settings) AND run IN (SELECT run FROM _run_flags WHERE flag IS NULL)
)
SELECT DISTINCT
    run, family, "commit", model, arm, config,
    substr(node.fullkey, 3) AS setting,
    coalesce(node.value ->> '$', 'null') AS value
FROM given, json_tree(CASE WHEN json_valid(settings) THEN settings ELSE '{}' END) AS node
WHERE node.type <> 'OBJECT' AND NOT contains(node.fullkey, '[');

-- What later scorers made of citable episodes, beside what the headline scorer made of the same ones.
CREATE VIEW rescores AS
WITH later AS (
    SELECT
        run, family, episodes."commit", model, arm, config, score.scorer,
        episodes.clean IS NOT false AND (score.broke OR score.facts > 0) IS true AS judged,
        score.broke OR score.passed < score.facts AS faulted,
        episodes.scored AS first_judged,
        episodes.outcome <> 'working' AS first_faulted
    FROM episodes
    JOIN (FROM _episode_events WHERE kind = 'score' AND run IN (SELECT run FROM _run_notes WHERE NOT only_scores)) AS score
        USING (run, family, task, arm, model, config, seed, attempt)
    WHERE episodes.citable AND score.seq IS DISTINCT FROM episodes.score_seq
)
SELECT
    run, family, "commit", model, arm, config, scorer,
    tally(judged) AS scored,
    tally(judged AND faulted) AS defective,
    tally(NOT judged) AS unscored,
    tally(first_judged) AS headline_scored,
    tally(first_judged AND first_faulted) AS headline_defective
FROM later
GROUP BY run, family, "commit", model, arm, config, scorer;
