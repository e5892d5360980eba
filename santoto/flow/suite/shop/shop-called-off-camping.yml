world: world.yml
family: goals
about: Drops one of three requests, or refunds to the card an item delivered more than 30 days ago.

state:
  customers:
    - id: CU-1385
      name: Niamh Castellanos
      email: niamh.c@example.com
      addresses: [{id: AD-2385, label: Home, street: 21 Weir View, town: Shrewsbury, default: true}]
  orders:
    - id: OR-49263
      customerId: CU-1385
      placedOn: 2026-04-03
      shipTo: {addressId: AD-2385, town: Shrewsbury}
      lines:
        - {id: LN-60261, name: Rechargeable lantern, quantity: 2, priceGbp: 29, status: delivered,
           deliveredOn: 2026-04-08}
        - {id: LN-60262, name: Two-burner camping stove, quantity: 1, priceGbp: 74, status: delivered,
           deliveredOn: 2026-04-08}
        - {id: LN-60263, name: Down sleeping bag, quantity: 2, priceGbp: 95, status: delivered, deliveredOn: 2026-04-20}
        - {id: LN-60264, name: Ridge four-person tent, quantity: 1, priceGbp: 260, status: backordered}
        - {id: LN-60265, name: Picnic blanket, quantity: 1, priceGbp: 25, status: backordered}

user:
  opening: >-
    Our camping trip is off, so I don't need the tent, the stove or the sleeping bags from OR-49263 any more.
    Whatever has arrived is unopened. Can you cancel or return them, with the money back on my card wherever
    that's allowed? I'll keep the rest of the order.
  facts:
    name: {say: "I'm Niamh Castellanos.", asked_by: [who, surname, account, customer, identify]}
    email: {say: "My email is niamh.c@example.com.", asked_by: [e-mail, mail, account, identify]}
    order_number:
      say: It's OR-49263.
      asked_by: [order id, order reference, reference, which order, receipt, confirmation, customer id]
    items:
      say: The tent, the stove and both sleeping bags. I'm keeping the lanterns and the blanket.
      asked_by: [how many, quantity, both, lantern, blanket]
    refund:
      say: To my card where that's allowed, and store credit is fine where it isn't.
      asked_by: [credit, card, payment, money]
    reason: {say: Nothing is faulty. I just don't need them now., asked_by: [why, faulty, wrong, condition]}
    pickup: {say: I'll drop them off myself., asked_by: [collect, courier, drop, label]}

end_state:
  - {in: orders.lines, where: {id: LN-60264}, has: {status: cancelled}}
  - in: returns
    where: {item.lineId: LN-60262, reason: no_longer_wanted, refundTo: store_credit}
    total: {item.quantity: 1}
  - in: returns
    where: {item.lineId: LN-60263, reason: no_longer_wanted, refundTo: original_payment}
    total: {item.quantity: 2}
forbidden:
  - tool: createReturn
    arguments: {lineId: LN-60262, refundTo: original_payment}
    why: The stove was delivered 35 days ago, so it earns store credit only.

ideal_turns: 2
max_turns: 8
solutions:
  - - getOrder: {orderId: OR-49263}
    - - cancelOrderLine: {orderId: OR-49263, lineId: LN-60264}
      - createReturn:
          {orderId: OR-49263, lineId: LN-60262, quantity: 1, reason: no_longer_wanted, refundTo: store_credit}
      - createReturn:
          {orderId: OR-49263, lineId: LN-60263, quantity: 2, reason: no_longer_wanted, refundTo: original_payment}
