"""Prior text, such as "robust(beta(3, 97), doubt=20%)". It is parsed, never evaluated."""

import inspect
import re
from collections.abc import Callable
from typing import Any

from howsure.distributions.mixture import DEFAULT_PRIOR, Beta, BetaMixture
from howsure.errors import InputError, nearest_hint, quoted
from howsure.parsing import NUMBER
from howsure.priors.basic import beta, history, jeffreys, uniform
from howsure.priors.hierarchical import Pooled, pooled, studies
from howsure.priors.mixing import mix, robust
from howsure.priors.opinion import between, guess

MAX_TEXT_LENGTH = 100_000
MAX_NESTING = 10
MAX_FITS = 10

_FORMS: dict[str, tuple[Callable[..., BetaMixture | Pooled], str]] = {
    "default": (lambda: DEFAULT_PRIOR, "default"),
    "uniform": (uniform, "uniform"),
    "jeffreys": (jeffreys, "jeffreys"),
    "beta": (beta, "beta(3, 97) or beta(mean=3%, strength=100)"),
    "history": (history, "history(5/6) or history(5/6, weight=0.5, base=uniform)"),
    "between": (between, "between(1%, 6%, prob=90%)"),
    "guess": (guess, "guess(median=3%, below=6%, prob=95%)"),
    "mix": (mix, "mix(0.8*beta(3, 97), 0.2*uniform)"),
    "robust": (robust, "robust(beta(3, 97), doubt=20%)"),
    "studies": (studies, "studies(23/107, 12/44, 19/51, spread=1)"),
    "pooled": (pooled, "pooled or pooled(spread=1)"),
}
_TOKEN = re.compile(rf"{NUMBER}(?:\s*%|\s*/\s*{NUMBER})?|[A-Za-z_]\w*|\S", re.ASCII)


def parse_prior(value: object) -> BetaMixture:
    """A prior for one rate, from its text or as an object. None is the default."""
    prior = parse_segment_prior(value)
    if isinstance(prior, Pooled):
        raise InputError(
            "The prior 'pooled' lets segments borrow from each other, so it stands alone, in "
            "estimate or decide with --by or --each-row. To sum up earlier groups as a prior, "
            "write studies(23/107, 12/44)."
        )
    return prior


def parse_segment_prior(value: object) -> BetaMixture | Pooled:
    if value is None:
        return DEFAULT_PRIOR
    if isinstance(value, BetaMixture | Pooled):
        return value
    if isinstance(value, str):
        return _Parser(value).whole()
    for form in (uniform, jeffreys, pooled):
        if value is form:
            return form()
    if isinstance(distribution := getattr(value, "distribution", None), BetaMixture):
        return distribution
    if isinstance(value, tuple | list) and len(value) == 2:
        return Beta(*value)
    raise InputError(
        f'Cannot use {quoted(value)} as a prior. Give text such as "beta(3, 97)", or '
        "howsure.Beta(3, 97)."
    )


class _Parser:
    """prior = name ["(" argument, ... ")"];  argument = [name "="] [number "*"] (prior | number)"""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_TEXT_LENGTH:
            raise InputError(
                f"The prior's text has {len(text):,} characters, and the limit is "
                f"{MAX_TEXT_LENGTH:,}. For many studies, use howsure prior --studies FILE."
            )
        self.text = text
        self.rest: list[str] = ["", "", *reversed(_TOKEN.findall(text.lower()))]
        if self.rest.count("studies") > MAX_FITS:
            raise self.fault(f"it has over {MAX_FITS} studies(...). List the counts in one")

    def whole(self) -> BetaMixture | Pooled:
        prior = self.prior(depth=1)
        if self.rest[-1]:
            raise self.fault(f"{quoted(self.rest[-1])} follows its end")
        return prior

    def prior(self, depth: int) -> BetaMixture | Pooled:
        name = self.rest.pop()
        if name not in _FORMS:
            raise InputError(
                f"Cannot read the prior {quoted(self.text)}: {quoted(name)} is not a kind of prior."
                f"{nearest_hint(name, _FORMS)} The kinds are {', '.join(_FORMS)}; for example "
                '"beta(3, 97)" or "history(5/6)".'
            )
        if depth > MAX_NESTING:
            raise self.fault(f"it nests over {MAX_NESTING} deep. Write it as one flat mix(...)")
        build, example = _FORMS[name]
        values: list[Any] = []
        keywords: dict[str, Any] = {}
        if self.take("("):
            while not self.take(")"):
                if self.rest[-2] == "=":
                    keyword, _ = self.rest.pop(), self.rest.pop()
                    if keyword in keywords:
                        raise self.fault(f"{keyword}= is given twice. Write it like {example}")
                    keywords[keyword] = self.argument(depth, example)
                else:
                    values.append(self.argument(depth, example))
                if not self.take(",") and self.rest[-1] != ")":
                    raise self.expected("',' or ')'", example)
        try:
            inspect.signature(build).bind(*values, **keywords)
        except TypeError as error:
            raise self.fault(f"{name}: {error}. Write it like {example}") from None
        return build(*values, **keywords)

    def argument(self, depth: int, example: str) -> Any:
        if re.match(NUMBER, self.rest[-1], re.ASCII) or self.rest[-1] in ("nan", "inf"):
            number = self.rest.pop()
            return (number, self.prior(depth + 1)) if self.take("*") else number
        if self.rest[-1][:1].isalpha():
            return self.prior(depth + 1)
        raise self.expected("a number or a prior", example)

    def take(self, token: str) -> bool:
        return self.rest[-1] == token and bool(self.rest.pop())

    def expected(self, what: str, example: str) -> InputError:
        found = quoted(self.rest[-1]) if self.rest[-1] else "the end"
        return self.fault(f"{what} should come where {found} is. Write it like {example}")

    def fault(self, cause: str) -> InputError:
        return InputError(f"Cannot read the prior {quoted(self.text)}: {cause}.")
