"""Prior text, such as "robust(beta(3, 97), doubt=20%)". It is parsed, never evaluated."""

import inspect
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

from howsure.distributions.mixture import Beta, BetaMixture
from howsure.errors import InputError, nearest_hint, quoted
from howsure.parsing import NUMBER
from howsure.priors.prior import DEFAULT_PRIOR, Pooled, Prior

MAX_TEXT_LENGTH = 100_000
MAX_NESTING = 10
MAX_FITS = 10

_Form = TypeVar("_Form", bound=Callable[..., BetaMixture | Pooled])
_FORMS: dict[str, tuple[Callable[..., BetaMixture | Pooled], str]] = {
    "default": (lambda: DEFAULT_PRIOR, "default")
}
_TOKEN = re.compile(rf"{NUMBER}(?:\s*%|\s*/\s*{NUMBER})?|[A-Za-z_]\w*|\S", re.ASCII)


def form(example: str) -> Callable[[_Form], _Form]:
    """Let prior text call this function by its name. Messages show the `example`."""

    def register(build: _Form) -> _Form:
        _FORMS[build.__name__] = build, example
        return build

    return register


def parse_prior(value: object) -> Prior:
    """A prior for one rate, from its text or as an object. None is the default.

    >>> hs.priors.parse("beta(mean=3%, strength=100)")
    beta(3, 97)
    """
    prior = parse_segment_prior(value)
    if isinstance(prior, Pooled):
        raise InputError(
            "The prior 'pooled' lets segments borrow from each other, so it stands alone, in "
            "estimate or decide with --by or --each-row. To sum up earlier groups as a prior, "
            "write studies(23/107, 12/44)."
        )
    return prior


def parse_segment_prior(value: object) -> Prior | Pooled:
    """The same, or the request to pool."""
    if value is None:
        return DEFAULT_PRIOR
    if isinstance(value, str):
        value = _parsed(value)
    elif isinstance(value, tuple | list) and len(value) == 2:
        value = Beta(*value)
    elif inspect.isfunction(value) and value.__name__ in _FORMS:
        value = _parsed(value.__name__)
    # The result of howsure.prior can stand for its prior.
    value = getattr(value, "distribution", value)
    if isinstance(value, Prior | Pooled):
        return value
    if isinstance(value, BetaMixture):
        return Prior(value.components, stand_ins=value.stand_ins)
    raise InputError(
        f'Cannot use {quoted(value)} as a prior. Give text such as "beta(3, 97)", or '
        "howsure.Beta(3, 97)."
    )


@lru_cache(maxsize=32)
def _parsed(text: str) -> BetaMixture | Pooled:
    """Priors never change, and the app and loops ask for the same one again and again."""
    return _Parser(text).whole()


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
        except TypeError:
            cause = f"{name} does not take these values. Write it like {example}"
            if re.search(r"\d,\d{3}\b", self.text):
                cause += ", with no commas inside numbers"
            raise self.fault(cause) from None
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
