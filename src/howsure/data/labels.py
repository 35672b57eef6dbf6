"""What a row that sums up the others may be called. A label alone never makes a row a total.

Every engine runs these patterns, so they keep to what Rust, Java, RE2 and Python read alike.
"""

_TOTAL = (
    r"(sub|grand)?[ _-]?tota(l|ls|le|les|al|lt|ux)|total g(e|é|É)n(e|é|É)ral|total geral|summe"
    r"|(zwischen|gesamt)summe|(gesamt)?ergebnis|gesamt|insgesamt|[иИ]того|[вВ]сего|ИТОГО|ВСЕГО"  # noqa: RUF001
    r"|合計|合计|总计"
)
_ALL = r"all|overall|combined|sum|suma|soma|somme"
_MEAN = r"average|avg|mean|mittelwert|moyenne"
_EDGE = r"[\s:*.()\[\]<>=_-]*"

TOTAL_LABEL = rf"(?i)^{_EDGE}({_TOTAL}|{_ALL}){_EDGE}$"
"""Nothing but the word, as in 'Grand Total'."""
MEAN_LABEL = rf"(?i)^{_EDGE}({_MEAN}){_EDGE}$"
SUBTOTAL_LABEL = rf"(?i)^(.+?)\s+({_TOTAL}){_EDGE}$"
"""'North Total', as a spreadsheet calls the subtotal of the rows named 'North'."""
SUMMARY_LABEL = (
    rf"(?i)^{_EDGE}({_TOTAL}|{_ALL}|{_MEAN})({_EDGE}$|\s)"
    rf"|\s({_TOTAL}){_EDGE}$"
)
"""Any of those, or a name that starts with the word, such as 'All sites' or 'Total Wine'."""
