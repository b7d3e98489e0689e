"""Any text as LaTeX that prints it, with no package and in any font encoding."""

import re
import unicodedata

FALLBACK = "\\unicodetext"
FALLBACK_DEFINITION = (
    "% pdfLaTeX prints the code points of these characters. XeLaTeX and LuaLaTeX use your font.\n"
    rf"\providecommand{{{FALLBACK}}}[2]{{\ifdefined\Umathcode#1\else#2\fi\allowbreak}}"
)

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_MATH = dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", _GREEK.split(), strict=True)) | {
    "\N{MICRO SIGN}": "mu",
    "\N{MULTIPLICATION SIGN}": "times",
    "±": "pm",
    "≤": "leq",
    "≥": "geq",
    "≠": "neq",
    "≈": "approx",
    "∞": "infty",
    "→": "rightarrow",
}
_ESCAPES = (
    {character: rf"\{character}" for character in "#$%&_{}"}
    # Bare, these would be read as options of the rule or line break before them.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {character: rf"\ensuremath{{\{name}}}" for character, name in _MATH.items()}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "\N{MINUS SIGN}": r"\ensuremath{-}",
    }
)
_BUILT_IN = "ßæÆøØœŒłŁ¡¿£§©°²³·…\N{EN DASH}\N{EM DASH}“”\u2018\u2019"
_OGONEK = "\N{COMBINING OGONEK}"


def escaped(text: str) -> str:
    """LaTeX for one line of text. It may use `FALLBACK`."""
    source = "".join(map(_character, unicodedata.normalize("NFC", text)))
    return re.sub(r"([-,'])(?=\1)", r"\1{}", source)


def breakable(text: str) -> str:
    """`escaped`, and free to break after punctuation, for a narrow paragraph."""
    return r"\allowbreak{}".join(map(escaped, re.split(r"(?<=[_/>=])(?=\S)", text)))


def printed_length(text: str) -> int:
    """How many characters pdfLaTeX prints for it."""
    return len(text) + len("[U+0000") * escaped(text).count(FALLBACK + "{")


def _character(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    if character.isascii() or character in _BUILT_IN or _is_accented(character):
        return character
    return f"{FALLBACK}{{{character}}}{{{{[}}U+{ord(character):04X}{{]}}}}"


def _is_accented(character: str) -> bool:
    """Whether it is a Latin letter that TeX's original encoding can build."""
    parts = unicodedata.normalize("NFD", character)
    return character < "\u0180" and parts[0].isascii() and _OGONEK not in parts
