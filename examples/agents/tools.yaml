version: 1

context:
  customer: {required: true, description: Whose orders these are. The model cannot choose.}

tools:
  find_order:
    description: >-
      Look up one of the customer's orders by its id. Use it before saying anything about an order.
      Returns the item and its status.
    effect: read
    inject: {customer: customer}
    run: {python: "shop:find_order"}

  cancel_order:
    description: >-
      Cancel an order that has not shipped. Use it only when the customer asks to cancel.
      Returns the order with its new status.
    effect: destructive                 # so each call waits for a person's approval
    inject: {customer: customer}
    requires: [{tool: find_order, same: [order_id]}]
    run: {python: "shop:cancel_order"}
