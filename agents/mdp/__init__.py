"""The game for one seat as a finite Markov decision process."""
