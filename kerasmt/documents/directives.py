"""The placeholders of each language's format strings, by gettext's names for them."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from kerasmt.documents.codes import Codes
from kerasmt.prose.codes import BREAK, COUNT, WORD
from kerasmt.prose.keeping import COUNT_PLACEHOLDER
from kerasmt.prose.spans import PRINTF

_UNNUMBERED = re.compile(r"%(?!\d+\$|[({]|<\w+>|L?\d+%?$|\d+:)|\{(?![\w{ -])|~")
_ELISION_BEFORE_A_BRACE = re.compile(r"(?<=\w)'(?=\{)")


class Syntax(NamedTuple):
    directive: str
    escapes: Mapping[str, str] = {}  # how a character that would be syntax is written
    line_breaks: tuple[str, ...] = ()

    def _pattern(self) -> re.Pattern[str]:
        escapes = "|".join(map(re.escape, self.escapes.values())) or "(?!)"
        return re.compile(f"(?P<escape>{escapes})|{self.directive}", re.DOTALL)

    def joined(self, other: "Syntax") -> "Syntax":
        """For a message that is read as both."""
        return Syntax(f"{self.directive}|{other.directive}", {**self.escapes, **other.escapes})

    def directives(self, text: str) -> list[str]:
        return [match[0] for match in self._pattern().finditer(text) if not match["escape"]]

    def coded(self, text: str, codes: Codes) -> str:
        def code(match: re.Match[str]) -> str:
            if match["escape"]:
                return next(one for one in self.escapes if self.escapes[one] == match[0])
            is_count = COUNT_PLACEHOLDER.fullmatch(match[0]) or "count" in match[0].lower()
            kind = BREAK if match[0] in self.line_breaks else COUNT if is_count else WORD
            new = codes.shared(kind, match[0])
            if kind != BREAK and _UNNUMBERED.match(match[0]):
                codes.ordered.add(new[1])
            return new

        return self._pattern().sub(code, text)

    def escaped(self, text: str) -> str:
        return text.translate(str.maketrans(dict(self.escapes)))


def with_safe_apostrophes(text: str) -> str:
    """`l'{name}` would quote the placeholder in ICU, and `l''{name}` is wrong anywhere else."""
    return _ELISION_BEFORE_A_BRACE.sub("’", text)


_FLAGS = (
    r"(?:\d++\$)?(?:[-+ #0',]|I(?=\d*[diuf]))*+(?:\d++|\*(?:\d++\$)?)?(?:\.(?:\d*+\*?(?:\d++\$)?))?"
)
_C = rf"%{_FLAGS}(?:<PRI\w++>|(?:hh|ll|I64|[hlLqjzZtv])?[A-Za-z@])"
_BRACES = r"\{(?:[^{}]|\{[^{}]*+\})*+\}"
_PERCENT, _DOUBLED_BRACES = {"%": "%%"}, {"{": "{{", "}": "}}"}

# For a message that declares none: those of C, Python, Rails, i18next, Vue and Chrome.
# Symfony, Laravel and Vue part a plural's forms with a bar.
GUESSED = Syntax(
    rf"\{{\{{[^{{}}]*+\}}\}}\}}?|[%$#]?\{{(?!%)[^{{}}]*+\}}|%<\w++>[-+#\d.]*+[a-z]|\$t\([^()]*+\)"
    rf"|\$\w++\$|@(?:\.\w++)?:[\w.]*\w|%[A-Z][A-Z\d_]++%|%\w\w++%|(?<!\d)(?:{PRINTF}|%L?\d++)|\|",
    line_breaks=("|",),
)
JAVA = Syntax(rf"'[{{}}][^']*+'|{_BRACES}|[{{}}]", {"'": "''"})
JAVA_PRINTF = Syntax(
    r"%(?:\d++\$|<)?[-#+ 0,(]*+\d*+(?:\.\d++)?[tT]?[A-Za-z]", _PERCENT, line_breaks=("%n",)
)
_LISP = Syntax(
    r"~(?:[-+\d,#vV]|'.)*+[:@]*+(?:/[^/]*+/|\n\s*+|.)", {"~": "~~"}, line_breaks=("~%", "~&")
)
BY_FLAG = {
    **dict.fromkeys(
        ("c", "objc", "awk", "elisp", "javascript", "librep", "lua", "perl", "tcl", "gfc-internal"),
        Syntax(_C, _PERCENT),
    ),
    **dict.fromkeys(("python-brace", "csharp", "c++", "rust"), Syntax(_BRACES, _DOUBLED_BRACES)),
    **dict.fromkeys(("qt", "qt-plural", "kde", "kde-kuit"), Syntax(r"%L?(?:\d\d?|n)")),
    **dict.fromkeys(("ycp", "smalltalk"), Syntax(r"%\d", _PERCENT)),
    **dict.fromkeys(("lisp", "scheme"), _LISP),
    "boost": Syntax(rf"%\d++%|%\|[^|]*+\||{_C}", _PERCENT),
    "gcc-internal": Syntax(rf"%<.*?%>|%[<>'{{}}]|%(?:\d++\$)?[q+#]*+{_C[1:]}", _PERCENT),
    "go": Syntax(r"%[-+ #0]*+(?:\[\d++\]|[\d.*])*+[A-Za-z]", _PERCENT),
    "java": JAVA,
    "java-printf": JAVA_PRINTF,
    "object-pascal": Syntax(r"%(?:[\d*]*+:)?-?[\d*]*+(?:\.[\d*]++)?[A-Za-z]", _PERCENT),
    "perl-brace": Syntax(r"\{[A-Za-z_]\w*+\}"),
    "php": Syntax(rf"%(?:\d++\$)?-?'.[-\d.]*+[A-Za-z]|{_C}", _PERCENT),
    "python": Syntax(rf"%(?:\([^()]*+\))?{_C[1:]}", _PERCENT),
    "ruby": Syntax(rf"%{_FLAGS}(?:\{{\w++\}}|<\w++>{_C[1:]})|{_C}", _PERCENT),
    "sh": Syntax(r"\$(?:[A-Za-z_][A-Za-z\d_]*+|\{\w++\})"),
}
