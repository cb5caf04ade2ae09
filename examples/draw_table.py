"""Draw the table as the learner sees it: python examples/draw_table.py table.png"""

import sys

import pygame

from chase_env import OneSeatEnv

env = OneSeatEnv(render_mode="rgb_array")
# Everyone passes in the first round, and the learner's 7 loses. In the second, the learner acts fourth, and has just
# had its 9 taken by a neighbour who held a 4.
env.reset(seed=0, options={"dealer": 0, "decks": [[9, 11, 12, 8, 7], [10, 8, 4, 9, 12]]})
env.step(0)
picture = pygame.surfarray.make_surface(env.render().swapaxes(0, 1))
pygame.image.save(pygame.transform.smoothscale_by(picture, 0.5), sys.argv[1] if sys.argv[1:] else "table.png")
