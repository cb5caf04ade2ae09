"""The report as HTML that needs no other file: a whole page, or its body alone for a notebook."""

import base64
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import jinja2

from agents.report.sections import ReportSection
from agents.text import margin_text, percent, printable

MISTAKES_SHOWN = 8


def render(template: str, sections: Sequence[ReportSection], svgs: Mapping[str, bytes]) -> str:
    images = {name: "data:image/svg+xml;base64," + base64.b64encode(svg).decode() for name, svg in svgs.items()}
    return templates().get_template(template).render(sections=sections, images=images)


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=percent, margin=margin_text, printable=printable)
    environment.globals["shown"] = MISTAKES_SHOWN
    return environment
