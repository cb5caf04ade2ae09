"""Draw the table as the learner sees it: python examples/draw_table.py table.png"""

import sys

import pygame

from chase_env import OneSeatEnv

env = OneSeatEnv(render_mode="rgb_array")
# The learner acts fourth, and has just had its 9 taken by a neighbour who held a 4.
env.reset(seed=0, options={"dealer": 1, "counters": [3, 2, 3, 1, 2], "decks": [[10, 8, 4, 9, 12]]})
picture = pygame.surfarray.make_surface(env.render().swapaxes(0, 1))
pygame.image.save(pygame.transform.smoothscale_by(picture, 0.5), sys.argv[1] if sys.argv[1:] else "table.png")
