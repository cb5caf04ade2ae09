"""From agents and opponents to scores. A `ScoringPlan` says what is exact or sampled, and a `Scorer` does the work."""
