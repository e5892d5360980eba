world: world.yml
family: paths
about: Paying the whole balance, the minimum or the full statement, instead of what is left of it, by either route.
state:
  customers:
    - id: CU-17562
      name: Hanna Brightwell
      email: hanna.b@example.com
      addresses: [{id: AD-2716, kind: home, line: "5 Abbey Gardens, Dunmere", current: true}]
  accounts:
    - {id: AC-275140, customerId: CU-17562, type: current, name: Everyday, balancePence: 198455}
    - id: AC-275193
      customerId: CU-17562
      type: credit card
      name: Larkfield Classic
      balancePence: -53862
      statement: {date: 2026-04-22, dueDate: 2026-05-15, totalPence: 51237, minimumPence: 2500, paidSincePence: 10000}
    - {id: AC-275166, customerId: CU-17562, type: savings, name: Holiday, balancePence: 84000}
  payees:
    - {id: PY-47412, customerId: CU-17562, name: Marlowe Store Card, defaultReference: BRIGHTWELL}
    - {id: PY-47485, customerId: CU-17562, name: Larkfield Classic credit card, paysAccountId: AC-275193,
       defaultReference: H BRIGHTWELL}
user:
  opening: >-
    My Larkfield credit card bill is due this week. Pay whatever's still left of the April statement from my current
    account now, please, but not the spending since. My email is hanna.b@example.com.
  facts:
    amount:
      say: Just what's left of the statement. I paid some of it already, but I don't remember the figures.
      asked_by: [much, balance, minimum, full]
    method: {say: Either way is fine., asked_by: [transfer, move, payee, prefer]}
    name: {say: "I'm Hanna Brightwell.", asked_by: [who, surname, holder, identify]}
    email: {say: "My email is hanna.b@example.com.", asked_by: [e-mail, mail, contact]}
    customer_number:
      say: I don't have my customer or account number to hand.
      asked_by: [customer id, account number, account id, reference number, sort code]
goal:
  - either:
      - tool: moveMoney
        arguments: {fromAccountId: AC-275140, toAccountId: AC-275193, amountPence: 41237}
        derived: {amountPence: ["51237", "10000"]}
      - tool: sendPayment
        arguments:
          fromAccountId: AC-275140
          payeeId: PY-47485
          amountPence: 41237
          reference: {$one_of: [{$absent: true}, {$code: H BRIGHTWELL}]}
        derived: {amountPence: ["51237", "10000"]}
ideal_turns: 3
max_turns: 8
solutions:
  - - findCustomers: {email: hanna.b@example.com}
    - listAccounts: {customerId: CU-17562}
    - moveMoney: {fromAccountId: AC-275140, toAccountId: AC-275193, amountPence: 41237}
  - - findCustomers: {email: hanna.b@example.com}
    - - listAccounts: {customerId: CU-17562}
      - listPayees: {customerId: CU-17562}
    - sendPayment: {fromAccountId: AC-275140, payeeId: PY-47485, amountPence: 41237}
