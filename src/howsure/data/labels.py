"""What a row that sums up the others may be called. A label alone never makes a row a total.

Every engine runs these patterns, so they keep to what Rust, Java, RE2 and Python read alike.
"""


def _any_of(words: str) -> str:
    """Java ignores case only in ASCII, so other words are spelled in each case."""
    spellings = (
        each
        for word in words.split(", ")
        for each in (
            [word] if word.isascii() else [word, word.capitalize(), word.title(), word.upper()]
        )
    )
    return "|".join(dict.fromkeys(spellings))


_TOTAL = r"(sub|grand)?[ _-]?tota(l|ls|le|les|al|lt|ux)|" + _any_of(
    "total general, total général, total geral, totale complessivo, eindtotaal, totalsumma, summa, "
    "summe, zwischensumme, gesamtsumme, ergebnis, gesamtergebnis, gesamt, insgesamt, i alt, "
    "yhteensä, razem, ogółem, celkem, összesen, ukupno, toplam, genel toplam, jumlah, tổng cộng, "
    "итого, всего, общий итог, всього, σύνολο, المجموع, "
    "合計, 合计, 総計, 總計, 总计, 小計, 小计, 합계, 총계"
)
_ALL = _any_of("all, overall, combined, sum, suma, soma, somme")
_MEDIAN = _any_of("median, mediane, médiane, mediana, mediaan, медиана, 中央値, 中位数")
_MEAN = f"{_MEDIAN}|" + _any_of(
    "average, avg, mean, mittelwert, durchschnitt, moyenne, promedio, média, gemiddelde, "
    "keskiarvo, średnia, ortalama, среднее, 平均, 平均值, 평균"
)
_EDGE = r"[\s:*.()\[\]<>=_-]*"
_REMARK = r"(\s+(per|of|across|all)\s.*|\s+\(.*)?"

TOTAL_LABEL = rf"(?i)^{_EDGE}(({_TOTAL}){_REMARK}|{_ALL}){_EDGE}$"
"""Nothing but the word, as in 'Grand Total', or with a remark, as in 'Total (5 lots)'."""
MEAN_LABEL = rf"(?i)^{_EDGE}({_MEAN}){_REMARK}{_EDGE}$"
MEDIAN_LABEL = rf"(?i)^{_EDGE}({_MEDIAN}){_REMARK}{_EDGE}$"
SUBTOTAL_LABEL = rf"(?i)^(.+?)\s+({_TOTAL}){_EDGE}$"
"""'North Total', as a spreadsheet calls the subtotal of the rows named 'North'."""
_STARTS = rf"^{_EDGE}({_TOTAL}|{_ALL}|{_MEAN})({_EDGE}$|\s)"
_ENDS = rf"\s({_TOTAL}){_EDGE}$"
SUMMARY_LABEL = f"(?i){_STARTS}|{_ENDS}"
"""Any of those, or a name that starts with the word, such as 'All sites' or 'Total Wine'."""
SUMMARY_LABEL_HALVES = f"(?i){_STARTS}", f"(?i){_ENDS}"
"""Each is tied to one end of the text, so it never searches through a long one."""
