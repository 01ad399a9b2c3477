"""The templates of the page and the charts. Whatever is put into one is escaped."""

from functools import cache

import jinja2
from markupsafe import Markup

from votesift.report import phrases, wording


@cache
def environment() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("votesift.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=jinja2.FileSystemBytecodeCache(),
    )
    templates.globals["wording"] = wording
    templates.filters["number"] = "{:,}".format
    for phrase in (
        phrases.capitalised,
        phrases.chance,
        phrases.counted,
        phrases.listed,
        phrases.roughly,
        phrases.sentence,
        phrases.share,
        phrases.short,
        phrases.some_of,
        phrases.told_apart,
    ):
        templates.filters[phrase.__name__] = phrase
    return templates


def render(template: str, **context: object) -> Markup:
    """A filled template, which is safe to put into another."""
    return Markup(environment().get_template(template).render(context))
