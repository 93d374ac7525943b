"""The one tool that every side calls. It imports nothing, so any interpreter can load it."""

from typing import Literal

ARGUMENTS = {"item": "kettle", "count": 3, "shipping": "express", "gift": False}
ANSWER = "3 x kettle by express: 41"


def quote_order(item: str, count: int, shipping: Literal["post", "express"], gift: bool) -> str:
    """Price an order."""
    total = 12 * count + (5 if shipping == "express" else 0) + 2 * gift
    return f"{count} x {item} by {shipping}: {total}"


async def quote_order_async(
    item: str, count: int, shipping: Literal["post", "express"], gift: bool
) -> str:
    """Price an order."""
    return quote_order(item, count, shipping, gift)
