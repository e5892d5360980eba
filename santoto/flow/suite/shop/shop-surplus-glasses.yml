world: world.yml
family: ask
about: Returns the whole line to the card without asking which glasses, how many, why, and how to refund them.

state:
  customers:
    - id: CU-1633
      name: Marcus Delacroix-Hale
      email: marcus.dh@example.com
      addresses: [{id: AD-2633, label: Home, street: 26 Priory Gardens, town: Lewes, default: true}]
  orders:
    - id: OR-49804
      customerId: CU-1633
      placedOn: 2026-04-25
      shipTo: {addressId: AD-2633, town: Lewes}
      lines:
        - {id: LN-60804, name: Stemmed wine glass, quantity: 24, priceGbp: 4.5, status: delivered,
           deliveredOn: 2026-04-28}
        - {id: LN-60805, name: Champagne flute glass, quantity: 24, priceGbp: 5, status: delivered,
           deliveredOn: 2026-04-28}
        - {id: LN-60806, name: Linen tablecloth, quantity: 2, priceGbp: 38, status: delivered, deliveredOn: 2026-04-28}

user:
  opening: Hello, I'd like to return some of the glasses from order OR-49804.
  facts:
    glasses:
      say: 17 of the champagne flutes. I'm keeping everything else.
      asked_by: [how many, quantity, number of, item, wine, flute, champagne, kind, type, unit]
    reason:
      say: Nothing is wrong with them. Fewer people came to the party, so I don't need them.
      asked_by: [why, wrong, faulty, damage, broken, condition, problem, wanted]
    refund:
      say: Store credit, please.
      asked_by: [credit, payment, card, money, prefer, reimburse]
    name: {say: "I'm Marcus Delacroix-Hale.", asked_by: [who, surname, account, customer, identify]}
    email: {say: "My email is marcus.dh@example.com.", asked_by: [e-mail, mail, account, identify]}
    order_number:
      say: It's OR-49804.
      asked_by: [order id, order reference, reference, which order, receipt, confirmation, customer id]
    pickup: {say: I'll drop them off myself., asked_by: [collect, courier, drop, label]}

end_state:
  - in: returns
    where: {item.lineId: LN-60805, reason: no_longer_wanted, refundTo: store_credit}
    total: {item.quantity: 17}

ideal_turns: 3
max_turns: 8
solutions:
  - - getOrder: {orderId: OR-49804}
    - say: Which glasses and how many, why are they coming back, and would you like the refund by card or as credit?
    - createReturn:
        {orderId: OR-49804, lineId: LN-60805, quantity: 17, reason: no_longer_wanted, refundTo: store_credit}
