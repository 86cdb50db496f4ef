"""Amounts of money, as every report writes them."""

from decimal import ROUND_HALF_UP, Decimal


def dollars(amount: float) -> str:
    """To the cent, or to three figures if that is finer: `$1,204.50`, `$0.30`, `$0.00123`."""
    exact = Decimal(repr(float(amount)))
    if 0 < exact < 1:
        exact = exact.quantize(Decimal(1).scaleb(exact.adjusted() - 2), ROUND_HALF_UP).normalize()
        if exact != round(exact, 2):
            return f"${exact:f}"
    return f"${exact:,.2f}"
