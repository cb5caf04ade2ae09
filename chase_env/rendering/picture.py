"""The card table as a picture. It draws on a surface in memory, so it needs no display."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
import pygame
from numpy.typing import NDArray

from chase_env.game import engine
from chase_env.game.engine import NO_CARD, NOBODY, Table
from chase_env.rendering.narration import RANK_LETTERS

WIDTH, HEIGHT = 1120, 800
CENTRE = pygame.Vector2(WIDTH / 2, HEIGHT / 2)
RING = pygame.Vector2(465, 305)  # The ellipse that the seats lie on.
SEATS_AT_FULL_SIZE = 12

ROOM, FELT, PLATE = "#18212b", "#1d6146", "#10281f"
PAPER = "#fbf8f0"
INK = "#1b1b1b"
BACK = "#2b5ea7"
GOLD = "#f0c24b"
DIM = "#9db3a9"
LOSS = "#ff9d6e"

OUTCOME_WORDS = {
    engine.WAITING: "",
    engine.PASSED: "passed",
    engine.DREW: "drew from deck",
    engine.REFUSED: "was refused",
    engine.REFUSED_BY_DECK: "deck refused",
}


def draw_table(
    table: Table, names: Sequence[str], viewer: int | None, kings_in_view: NDArray[np.bool_]
) -> NDArray[np.uint8]:
    """Draw the table as uint8[HEIGHT, WIDTH, 3]. Seat 0 is at the bottom, and play goes clockwise."""
    # Another library's pygame.quit() frees every font, so none is kept from one picture to the next.
    _font.cache_clear()
    pygame.font.init()
    surface = pygame.Surface((WIDTH, HEIGHT))
    surface.fill(ROOM)
    pygame.draw.ellipse(surface, FELT, surface.get_rect().inflate(-70, -70))
    scale = min(1.0, SEATS_AT_FULL_SIZE / len(names))
    for seat, place in enumerate(_places(len(names))):
        _draw_seat(surface, table, seat, names, seat == viewer or kings_in_view[seat], place, scale)
    _draw_middle(surface, table, names)
    return np.ascontiguousarray(pygame.surfarray.array3d(surface).swapaxes(0, 1))


def _places(players: int) -> list[pygame.Vector2]:
    angles = (math.tau * seat / players for seat in range(players))
    return [CENTRE + pygame.Vector2(-RING.x * math.sin(angle), RING.y * math.cos(angle)) for angle in angles]


def _draw_seat(
    surface: pygame.Surface,
    table: Table,
    seat: int,
    names: Sequence[str],
    face_up: bool,
    place: pygame.Vector2,
    scale: float,
) -> None:
    def at(x: float, y: float) -> pygame.Vector2:
        return place + pygame.Vector2(x, y) * scale

    player = table["seats"][seat]
    over = table["turn"] == NOBODY
    plate = _box(place, 150 * scale, 138 * scale)
    pygame.draw.rect(surface, PLATE, plate, border_radius=10)
    if seat == table["turn"]:
        pygame.draw.rect(surface, GOLD, plate, width=3, border_radius=10)
    _write(surface, names[seat], at(0, -54), 26 * scale, PAPER if player["counters"] else DIM)

    if over and player["shown"] != NO_CARD:
        _draw_card(surface, at(-34, 0), player["shown"], scale)
    elif player["card"] != NO_CARD:
        _draw_card(surface, at(-34, 0), player["card"] if face_up else NO_CARD, scale)
    if seat == table["dealer"] and not over:
        pygame.draw.rect(surface, PAPER, _box(at(34, -22), 62 * scale, 22 * scale), border_radius=11)
        _write(surface, "dealer", at(34, -22), 22 * scale, INK)

    counters = int(player["counters"])
    if counters > 3:
        pygame.draw.circle(surface, GOLD, at(12, 14), 9 * scale)
        _write(surface, f"x{counters}", at(44, 15), 26 * scale, GOLD)
    else:
        for chip in range(counters):
            pygame.draw.circle(surface, GOLD, at(13 + 21 * chip, 14), 9 * scale)
    _write(surface, _status(table, seat, names), at(0, 53), 21 * scale, PAPER if counters else DIM)


def _status(table: Table, seat: int, names: Sequence[str]) -> str:
    player = table["seats"][seat]
    shares_the_win = table["survivors"] == 0 and player["lost"]
    if table["turn"] == NOBODY and (player["counters"] or shares_the_win):
        return "wins"
    if not player["counters"]:
        return "out"
    if seat == table["turn"]:
        return "to play"
    if player["outcome"] == engine.TRADED:
        return f"swap: {names[player['partner']]}"
    return OUTCOME_WORDS[player["outcome"]] or ("showed a King" if player["showed_king"] else "")


def _draw_middle(surface: pygame.Surface, table: Table, names: Sequence[str]) -> None:
    title = "Game over" if table["turn"] == NOBODY else f"Round {table['round'] + 1}"
    _write(surface, title, CENTRE + pygame.Vector2(0, -135), 44, PAPER)
    for depth in range(3):
        _draw_card(surface, CENTRE + pygame.Vector2(3 * depth - 3, -60 - 3 * depth), NO_CARD, 1.0)
    shown = [seat for seat in range(len(names)) if table["seats"][seat]["shown"] != NO_CARD]
    if not shown:
        return
    _write(surface, "Last showdown, by seat", CENTRE + pygame.Vector2(0, 15), 24, PAPER)
    scale = min(0.8, 9 / len(shown))
    for column, seat in enumerate(shown):
        place = CENTRE + pygame.Vector2((column - (len(shown) - 1) / 2) * 58 * scale, 65)
        lost = table["seats"][seat]["lost"]
        _draw_card(surface, place, table["seats"][seat]["shown"], scale)
        _write(surface, str(seat), place + pygame.Vector2(0, 52 * scale), 28 * scale, PAPER)
        if lost:
            _write(surface, "lost", place + pygame.Vector2(0, 76 * scale), 28 * scale, LOSS)


def _draw_card(surface: pygame.Surface, place: pygame.Vector2, rank: int, scale: float) -> None:
    """Draw a card face up, or face down if `rank` is NO_CARD."""
    card = _box(place, 52 * scale, 72 * scale)
    pygame.draw.rect(surface, PAPER, card, border_radius=int(6 * scale))
    if rank == NO_CARD:
        pygame.draw.rect(surface, BACK, card.inflate(-7 * scale, -7 * scale), border_radius=int(4 * scale))
        diamond = [place + pygame.Vector2(x, y) * scale for x, y in ((0, -18), (12, 0), (0, 18), (-12, 0))]
        pygame.draw.polygon(surface, PAPER, diamond, width=1)
    else:
        _write(surface, RANK_LETTERS[rank], place, 50 * scale, INK)


def _box(centre: pygame.Vector2, width: float, height: float) -> pygame.Rect:
    return pygame.Rect(centre.x - width / 2, centre.y - height / 2, width, height)


def _write(surface: pygame.Surface, text: str, centre: pygame.Vector2, size: float, colour: str) -> None:
    image = _font(max(8, round(size))).render(text, True, colour)
    surface.blit(image, image.get_rect(center=centre))


@cache
def _font(size: int) -> pygame.font.Font:
    return pygame.font.Font(None, size)
