"""The templates of an export's files."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any


def c_string(text: str) -> str:
    """Octal escapes end by themselves, and a question mark could begin a trigraph."""
    octets = text.encode(errors="replace")
    plain = (chr(o) if 32 <= o < 127 and chr(o) not in '"\\?' else f"\\{o:03o}" for o in octets)
    return f'"{"".join(plain)}"'


def c_doubles(values: Iterable[float]) -> str:
    """In hexadecimal, which every compiler reads to the last bit."""
    return f"{{{', '.join(float(value).hex() for value in values)}}}"


def code_span(text: object) -> str:
    """In Markdown, even in a table's cell."""
    return "`{}`".format(ascii(str(text))[1:-1].replace("`", "'").replace("|", "\\|"))


@cache
def environment() -> Any:
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"c_string": c_string, "code_span": code_span, "c_doubles": c_doubles}
    templates.globals["zip"] = zip
    return templates


def render(template: str, **fields: Any) -> str:
    return environment().get_template(template).render(fields)
