"""The game itself: its rules, how it is played, and what a player sees and earns."""
