"""From agents and opponents to scores. A `Plan` says what is exact and what is sampled, and a `Scorer` does it."""
