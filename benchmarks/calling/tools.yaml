tools:
  quote_order:
    effect: read
    tags: [shop]
    run: {python: "work:quote_order"}

policy:
  default: deny
  rules:
    - {id: shop, tags: [shop], then: allow}
