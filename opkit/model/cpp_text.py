"""The one lexer of C++ text: where its comments and literals are. It is here because a package carries it."""

from __future__ import annotations

import os
import re

LITERAL = (
    rb'R"(?P<mark>[^ ()\\\n"]{0,16})\((?s:.*?)(?:\)(?P=mark)"|\Z)'
    rb'|"[^"\\\n]*(?:\\(?:\r\n|(?s:.))[^"\\\n]*)*"?'
    rb"|'(?:[^'\\\n]|\\.[^'\n]{0,8})'"
)
"""A pattern for strings and characters, so that a scan can step over them."""
COMMENT = rb"/(?:/[^\n\\]*(?:\\[ \t]*\r?\n?[^\n\\]*)*|\*(?s:.*?)(?:\*/|\Z))"
SPLICE = rb"\\[ \t]*\r?\n"

NOT_CODE = re.compile(b"|".join((COMMENT, SPLICE, LITERAL)))


def code_of(content: bytes, keep: bytes = b"") -> bytes:
    """With as many blanks in place of comments, line splices, and all literals but `keep`."""
    return NOT_CODE.sub(lambda found: found[0] if found[0] == keep else b" " * len(found[0]), content)


def c_string(text: str) -> str:
    escaped = re.sub(rb"[^\w ./+,:()\[\]=>!*@-]", lambda found: b"\\%03o" % found[0][0], os.fsencode(text))
    return f'"{escaped.decode()}"'
