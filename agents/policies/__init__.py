"""What can play: the `Agent` and the `Lineup`, the baselines, trained policies, and adapters for networks."""
