-- Each pair with the first seq and the rate of its two pooled rows, and whether each arm and model has several configs.
CREATE VIEW _listed_comparisons AS
WITH side AS MATERIALIZED (
    SELECT family, task, fixture_digest, "commit", model, arm, config, first_seq, works, works_low, works_high,
        min(config) OVER same_arm <> max(config) OVER same_arm AS varied
    FROM pooled
    WINDOW same_arm AS (PARTITION BY arm, model)
)
SELECT *, CASE WHEN distinguished THEN 'distinguished' WHEN comparable THEN 'not distinguished' ELSE 'no samples' END AS finding
FROM comparisons
JOIN side AS a (family, task, fixture_digest, "commit", model, arm_a, config_a, seq_a, works_a, low_a, high_a, varied_a)
    USING (family, task, fixture_digest, "commit", model, arm_a, config_a)
JOIN side AS b (family, task, fixture_digest, "commit", model, arm_b, config_b, seq_b, works_b, low_b, high_b, varied_b)
    USING (family, task, fixture_digest, "commit", model, arm_b, config_b);
