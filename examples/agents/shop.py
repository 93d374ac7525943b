"""A pretend shop, for the agents to work on."""

from typing import Annotated

from toolctl import ToolError

ORDERS = {
    ("pat", "A-1"): {"item": "kettle", "status": "shipped"},
    ("pat", "A-2"): {"item": "teapot", "status": "packing"},
}
OrderId = Annotated[str, "The order's id, such as A-1."]


def find_order(order_id: OrderId, customer: str) -> dict[str, str]:
    if (customer, order_id) not in ORDERS:
        raise ToolError(f"There is no order {order_id}. Ask the customer for its id.")
    return ORDERS[customer, order_id]


def cancel_order(order_id: OrderId, customer: str) -> dict[str, str]:
    order = find_order(order_id, customer)
    if order["status"] == "shipped":
        raise ToolError(f"{order_id} has shipped, so it cannot be cancelled.")
    return order | {"status": "cancelled"}
