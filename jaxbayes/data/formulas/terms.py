"""A formula's response and terms, and which terms are the parents of which."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from jaxbayes.data.errors import FormulaError, quote
from jaxbayes.data.formulas.expressions import Factor, parse_factor
from jaxbayes.data.formulas.tokens import BACKTICKS, Token, is_symbol, outermost, text_of

MAX_PRODUCTS = 100_000
MAX_ORDER = 8
_MAX_TOKENS = 800
_MAX_DIVISORS = 4096

Term = tuple[Factor, ...]


class Formula(NamedTuple):
    """Terms are in order of degree. ``named`` holds the factors not merely swept in by a dot."""

    response: Factor
    terms: list[Term]
    intercept: bool
    named: set[Factor]


def sides(tokens: list[Token]) -> tuple[list[Token], list[Token]]:
    """What stands before and after the tilde."""
    tilde = next((i for i in outermost(tokens) if is_symbol(tokens[i], "~")), 0)
    if not 0 < tilde < len(tokens) - 1:
        raise FormulaError('A formula needs something on each side of ~, as in "y ~ a + b".')
    return tokens[:tilde], tokens[tilde + 1 :]


def parse(tokens: list[Token], columns: Sequence[str]) -> Formula:
    """Check a formula and expand it, without reading a cell. A dot stands for ``columns``.

    The outermost sum is taken here, which spares a long one formulaic's cost for each term.
    """
    left, right = sides(tokens)
    response = _response(left)
    used = {name for name, _ in response.uses()}
    others = [Factor.of_column(name) for name in columns if name not in used]
    terms: dict[frozenset[Factor], Term] = {}
    intercept, named, budget = True, set(), MAX_PRODUCTS + len(others)
    for adds, part in summands(right):
        if len(part) == 1 and part[0].kind == "number" and part[0].value in ("0", "1"):
            intercept = adds == (part[0].value == "1")
            continue
        items = list(_items(part))
        found, cost = _expand(items, others, text_of(part), budget)
        budget -= cost
        if adds:
            named |= {item for item in items if isinstance(item, Factor)}
        for term in found:
            if adds:
                terms.setdefault(frozenset(term), term)
            else:
                terms.pop(frozenset(term), None)
    if any(response in term for term in terms):
        raise FormulaError(f"{quote(response.name)} is on both sides of ~. Remove it on the right.")
    return Formula(response, sorted(terms.values(), key=len), intercept, named)


def name_of(term: Term) -> str:
    return ":".join(factor.name for factor in term)


def find_parents(terms: Sequence[Term]) -> tuple[tuple[int, ...], ...]:
    """For each term, the others that divide it, as ``a`` does ``a:b`` and ``I(a^2)``."""
    if all(len(term) == 1 and term[0].column for term in terms):
        return ((),) * len(terms)
    products = [sum((factor.powers() for factor in term), Counter[str]()) for term in terms]
    places: dict[frozenset[tuple[str, int]], list[int]] = {}
    for t, powers in enumerate(products):
        places.setdefault(frozenset(powers.items()), []).append(t)
    parents = []
    for term, powers in zip(terms, products, strict=True):
        if math.prod(k + 1 for k in powers.values()) > _MAX_DIVISORS:
            raise FormulaError(f"The degree of {quote(name_of(term))} is too high. Lower it.")
        *lower, _ = itertools.product(*(range(k + 1) for k in powers.values()))
        divisors = (frozenset((x, k) for x, k in zip(powers, ks, strict=True) if k) for ks in lower)
        parents.append(tuple(sorted(t for each in divisors for t in places.get(each, ()))))
    return tuple(parents)


def _response(tokens: list[Token]) -> Factor:
    items = list(_items(tokens))
    if len(items) > 1 or not isinstance(items[0], Factor) or items[0].expansion:
        raise FormulaError(
            "The response must be one column or one call, such as y, log(y) or I(a / b), "
            f"not {quote(text_of(tokens))}. {BACKTICKS}"
        )
    return items[0]


def summands(tokens: list[Token]) -> Iterator[tuple[bool, list[Token]]]:
    """Whether each part of the outermost sum is added, and its tokens."""
    adds, start = True, 0
    for i in outermost(tokens):
        if is_symbol(tokens[i], "+", "-"):
            if i > start:
                yield adds, tokens[start:i]
                adds = True
            adds, start = adds == (tokens[i].value == "+"), i + 1
    if start == len(tokens):
        raise FormulaError(f"The formula ends with {tokens[-1].value}. Add a term, or remove it.")
    yield adds, tokens[start:]


def _items(tokens: list[Token]) -> Iterator[Factor | Token]:
    """The factors, and the tokens between them."""
    i = 0
    while i < len(tokens):
        end = i + 1
        if tokens[i].kind == "function":
            end += next(outermost(tokens[end:])) + 1
        yield parse_factor(tokens[i:end]) if tokens[i].kind in ("column", "function") else tokens[i]
        i = end


def _expand(
    items: list[Factor | Token], others: list[Factor], text: str, budget: int
) -> tuple[list[Term], int]:
    """The terms of one summand, and the number of products that they took."""
    match items:
        case [Factor() as factor]:
            return [(factor,)], 1
        case [Token(kind="dot")]:
            _check_cost(len(others), budget, text)
            return [(factor,) for factor in others], len(others)

    from formulaic.errors import FormulaicError
    from formulaic.parser import DefaultFormulaParser

    # formulaic sees operators and placeholders, and so has nothing to evaluate.
    given = [item for item in items if isinstance(item, Factor)]
    symbols = {factor: f"v{i}" for i, factor in enumerate(dict.fromkeys([*others, *given]))}
    _check_operators(items, text)
    source = " ".join(symbols[x] if isinstance(x, Factor) else x.value for x in items)
    context = {
        "__formulaic_variables_available__": [symbols[factor] for factor in others],
        "__formulaic_variables_used_lhs__": [],
    }
    try:
        tree = DefaultFormulaParser(include_intercept=False).get_ast(source, context=context)
        cost = _bound(tree, len(others))
        _check_cost(cost, budget, text)
        found = tree.to_terms(context=context)
    except FormulaicError, AttributeError, TypeError:
        # The last two come from empty brackets or operands, and from a power of a power.
        raise _refusal(text) from None
    factors = {symbol: factor for factor, symbol in symbols.items()}
    terms = [tuple(factors[factor.expr] for factor in term.factors) for term in found]
    if max(map(len, terms), default=0) > MAX_ORDER:
        raise FormulaError(f"{quote(text)} has a product of over {MAX_ORDER} factors. Use fewer.")
    return terms, cost


def _check_operators(items: list[Factor | Token], text: str) -> None:
    """Allow the operators on terms, with a number only and always after ``^``."""
    if len(items) > _MAX_TOKENS:
        raise FormulaError(f"{quote(text)} is too long. Split it into a sum, or use a dot.")
    is_exponent = False
    for item in items:
        token = item if isinstance(item, Token) else Token("dot", "", "")
        if is_exponent:
            if token.kind != "number" or token.value not in map(str, range(1, MAX_ORDER + 1)):
                raise FormulaError(
                    f"In {quote(text)}, the power of terms must be whole, from 1 to {MAX_ORDER}. "
                    "For a power of a column, write I(x^2)."
                )
        elif token.kind != "dot" and not is_symbol(token, "+", "-", "*", "/", ":", "**", "(", ")"):
            raise _refusal(text)
        is_exponent = is_symbol(token, "**")
    match items:
        case [Factor(name=name), Token(value="**"), Token(value=power)]:
            raise FormulaError(
                f"{quote(text)} crosses {quote(name)} with itself, which adds nothing. "
                f"For its power, write I({name}^{power})."
            )


def _bound(node: Any, num_others: int) -> int:
    """The most terms that a node of formulaic's tree can take to expand."""
    if not hasattr(node, "operator"):
        return 1
    sizes = [_bound(argument, num_others) for argument in node.args]
    match node.operator.symbol:
        case ".":
            size = num_others
        case "**":
            size = sizes[0] ** int(node.args[1].token)
        case ":":
            size = math.prod(sizes)
        case "*":
            size = math.prod(sizes) + sum(sizes)
        case _:
            size = sum(sizes)
    return min(max(size, 1), 10**9)


def _check_cost(cost: int, budget: int, text: str) -> None:
    if cost > budget:
        raise FormulaError(
            f"At {quote(text)}, the formula expands to over {MAX_PRODUCTS:,} products. "
            "Cross fewer columns, or lower the power."
        )


def _refusal(text: str) -> FormulaError:
    return FormulaError(
        f"Can't read {quote(text)}. Join terms with + - * : / and ^, and put arithmetic inside "
        f"I(), as in I(2 * x). {BACKTICKS}"
    )
