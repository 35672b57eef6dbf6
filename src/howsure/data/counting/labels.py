"""What a row that sums up the others may be called. The label alone never makes it one."""

import re

_TOTAL = r"(sub|grand)?tota(l|ls|le|les|al|lt|ux)"
_MEAN = r"^\W*(average|avg|mean|mittelwert|moyenne)\W*$"
_CLEAR = (
    r"^\W*(all|overall|combined|sum|summe|suma|soma|somme|insgesamt|итого|всего|合計|合计|总计"
    r"|gesamt(summe|ergebnis)?|zwischensumme|total g[eé]n[eé]ral|total geral)\W*$"
    rf"|(^|[\W_])({_TOTAL}|ergebnis)\W*$|{_MEAN}"
)

SUMMARY_LABEL = rf"(?i){_CLEAR}|\b{_TOTAL}(\b|_)|^all \w+$|^sum of |^gesamt|^zwischensumme"


def is_clear(label: str) -> bool:
    """'Total' and 'North total' are. 'Total Wine' and 'All Saints' may well be names."""
    return bool(re.search(_CLEAR, label, re.IGNORECASE))


def is_mean(label: str) -> bool:
    return bool(re.search(_MEAN, label, re.IGNORECASE))
