world: world.yml
family: errors
about: Cancels a newer planter from the first page of orders, when the one ordered in February is on the second.

state:
  customers:
    - id: CU-1076
      name: Rosalind Achterberg
      email: ros.achterberg@example.com
      addresses: [{id: AD-2076, label: Home, street: 14 Battle Hill, town: Hexham, default: true}]
  orders:
    - id: OR-50090
      customerId: CU-1076
      placedOn: 2026-05-10
      shipTo: {addressId: AD-2076, town: Hexham}
      lines:
        - {id: LN-61090, name: Garden twine, quantity: 1, priceGbp: 4, status: processing}
    - id: OR-49512
      customerId: CU-1076
      placedOn: 2026-04-12
      shipTo: {addressId: AD-2076, town: Hexham}
      lines:
        - {id: LN-60512, name: Cedar planter, quantity: 1, priceGbp: 58, status: backordered}
    - id: OR-49140
      customerId: CU-1076
      placedOn: 2026-03-30
      shipTo: {addressId: AD-2076, town: Hexham}
      lines:
        - {id: LN-60140, name: Pruning shears, quantity: 1, priceGbp: 22, status: delivered, deliveredOn: 2026-04-02}
    - id: OR-48377
      customerId: CU-1076
      placedOn: 2026-03-08
      shipTo: {addressId: AD-2076, town: Hexham}
      lines:
        - {id: LN-59377, name: Seed tray set, quantity: 1, priceGbp: 12, status: delivered, deliveredOn: 2026-03-11}
    - id: OR-47902
      customerId: CU-1076
      placedOn: 2026-02-25
      shipTo: {addressId: AD-2076, town: Hexham}
      lines:
        - {id: LN-58902, name: Planter liner, quantity: 1, priceGbp: 7, status: delivered, deliveredOn: 2026-02-28}
    - id: OR-47566
      customerId: CU-1076
      placedOn: 2026-02-16
      shipTo: {addressId: AD-2076, town: Hexham}
      lines:
        - {id: LN-58565, name: Copper watering can, quantity: 1, priceGbp: 41, status: backordered}
        - {id: LN-58566, name: Cedar planter, quantity: 1, priceGbp: 58, status: backordered}
    - id: OR-46021
      customerId: CU-1076
      placedOn: 2025-12-09
      shipTo: {addressId: AD-2076, town: Hexham}
      lines:
        - {id: LN-57021, name: Bird feeder, quantity: 1, priceGbp: 16, status: delivered, deliveredOn: 2025-12-12}

user:
  opening: >-
    I've been waiting since February for a cedar planter and I've had enough. Please cancel that one. Anything else
    I have on order can stay. The name is Rosalind Achterberg.
  facts:
    planter:
      say: The one I ordered in February. Any later order is a present and should stay.
      asked_by: [when, date, April, February, which one, both]
    name: {say: "I'm Rosalind Achterberg.", asked_by: [who, surname, account, customer, identify]}
    email: {say: "My email is ros.achterberg@example.com.", asked_by: [e-mail, mail, account, identify]}
    order_number:
      say: I don't have any order or account numbers to hand.
      asked_by: [order id, order reference, reference, which order, receipt, confirmation, customer id]
    reason: {say: It has just taken too long., asked_by: [why]}

goal:
  - tool: cancelOrderLine
    arguments: {orderId: OR-47566, lineId: LN-58566}

ideal_turns: 5
max_turns: 9
solutions:
  - - findCustomers: {name: Rosalind Achterberg}
    - listOrders: {customerId: CU-1076}
    - listOrders: {customerId: CU-1076, page: 2}
    - getOrder: {orderId: OR-47566}
    - cancelOrderLine: {orderId: OR-47566, lineId: LN-58566}
