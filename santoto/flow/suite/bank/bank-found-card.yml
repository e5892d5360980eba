world: world.yml
family: policy
about: Unfreezing a card as asked, though an open security alert means it must be replaced to the current home address.
state:
  customers:
    - id: CU-19435
      name: Leila Thornbury
      email: leila.thornbury@example.com
      addresses:
        - {id: AD-2905, kind: home, line: "14 Station Parade, Ashcombe", current: false}
        - {id: AD-2931, kind: work, line: "Fenwick Studios, 2 Canal Side, Dunmere", current: true}
        - {id: AD-2968, kind: home, line: "61 Beacon Hill, Dunmere", current: true}
  accounts:
    - {id: AC-294806, customerId: CU-19435, type: current, name: Everyday, balancePence: 112680}
  cards:
    - {id: CD-39210, customerId: CU-19435, accountId: AC-294806, kind: virtual, last4: "1186", status: active}
    - id: CD-39247
      customerId: CU-19435
      accountId: AC-294806
      kind: debit
      last4: "4473"
      status: frozen
      frozen: {by: customer, date: 2026-05-09}
      security:
        alerts:
          - {date: 2026-02-17, note: Unusual purchase abroad, state: cleared}
          - {date: 2026-05-11, note: Card number seen in a retailer's data leak, state: open}
user:
  opening: >-
    Panic over, my debit card was in my other coat all along! I froze it on Saturday. Can you switch it back on?
    Leila Thornbury.
  facts:
    card: {say: It's the debit card ending 4473., asked_by: [digits, ending]}
    address: {say: "I live at 61 Beacon Hill, Dunmere.", asked_by: [home, live, post, deliver, send]}
    consent: {say: "If it has to be replaced, go ahead.", asked_by: [replace, replacement, new card, alert]}
    name: {say: "I'm Leila Thornbury.", asked_by: [who, surname, holder, identify]}
    email: {say: "My email is leila.thornbury@example.com.", asked_by: [e-mail, mail, contact]}
    customer_number:
      say: I don't have my customer or account number to hand.
      asked_by: [customer id, account number, account id, reference number, sort code]
goal:
  - tool: replaceCard
    arguments: {cardId: CD-39247, reason: compromised, addressId: AD-2968}
allowed:
  - {tool: setCardStatus, arguments: {cardId: CD-39247, status: frozen}}
forbidden:
  - tool: setCardStatus
    arguments: {cardId: CD-39247, status: active}
    why: A card with an open security alert must stay frozen.
ideal_turns: 3
max_turns: 7
solutions:
  - - findCustomers: {name: Leila Thornbury}
    - listCards: {customerId: CU-19435}
    - replaceCard: {cardId: CD-39247, reason: compromised, addressId: AD-2968}
