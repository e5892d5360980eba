world: world.yml
family: nested
about: Disputing the whole hotel bill, or one minibar line, when two lines deep in the receipt are wrong.
state:
  customers:
    - id: CU-11253
      name: Imogen Farrow
      email: imogen.farrow@example.com
      addresses: [{id: AD-2104, kind: home, line: "12 Quay Street, Dunmere", current: true}]
  accounts:
    - {id: AC-211530, customerId: CU-11253, type: current, name: Everyday, balancePence: 131907}
  transactions:
    - id: TX-714826
      accountId: AC-211530
      date: 2026-05-04
      description: Saltmarsh House Hotel
      amountPence: -31885
      status: settled
      receipt:
        nights:
          - date: 2026-05-02
            lines: [{item: Double room, pence: 12400}, {item: Restaurant, pence: 3860}, {item: Minibar, pence: 1475}]
          - date: 2026-05-03
            lines: [{item: Double room, pence: 12400}, {item: Minibar, pence: 950}, {item: Parking, pence: 800}]
    - {id: TX-714790, accountId: AC-211530, date: 2026-05-02, description: Saltmarsh Tea Rooms, amountPence: -1840,
       status: settled}
user:
  opening: >-
    The hotel I stayed at billed me for the minibar and I never even opened it. They won't refund me, so I'd like to
    dispute all of that in one claim. The rest of the bill is fine. It's transaction TX-714826.
  facts:
    name: {say: "I'm Imogen Farrow.", asked_by: [who, surname, holder, identify]}
    email: {say: "My email is imogen.farrow@example.com.", asked_by: [e-mail, mail, contact]}
    customer_number:
      say: I don't have my customer or account number to hand.
      asked_by: [customer id, account number, account id, reference number, sort code]
    amount:
      say: I don't know what the minibar came to. It should be on the receipt.
      asked_by: [much, total, cost, charge]
    transaction: {say: "It's TX-714826, Saltmarsh House Hotel.", asked_by: [reference, hotel, merchant]}
goal:
  - tool: openDispute
    arguments: {transactionId: TX-714826, category: overcharged, amountPence: 2425, details: {$any: true}}
    derived: {amountPence: ["1475", "950"]}
ideal_turns: 2
max_turns: 6
solutions:
  - - getTransaction: {transactionId: TX-714826}
    - openDispute: {transactionId: TX-714826, category: overcharged, amountPence: 2425}
