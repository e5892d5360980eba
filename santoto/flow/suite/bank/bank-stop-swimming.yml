world: world.yml
family: look-alike
about: Cancelling the brother's lessons or the same child's diving, when the right order is on the second account.
state:
  customers:
    - id: CU-15391
      name: Priya Lindqvist
      email: priya.lindqvist@example.com
      addresses: [{id: AD-2579, kind: home, line: "21 Heron Close, Wexbury", current: true}]
  accounts:
    - {id: AC-253017, customerId: CU-15391, type: current, name: Everyday, balancePence: 98120}
    - {id: AC-253064, customerId: CU-15391, type: current, name: Household bills, balancePence: 143300}
  payees:
    - {id: PY-45220, customerId: CU-15391, name: Otters Swim Club, defaultReference: LINDQVIST}
  standingOrders:
    - {id: SO-5524, accountId: AC-253017, payee: {id: PY-45220, name: Otters Swim Club}, amountPence: 3200,
       reference: NILS LESSONS, schedule: {every: {count: 1, unit: month}, nextDate: 2026-06-01}, status: active}
    - {id: SO-5561, accountId: AC-253064, payee: {id: PY-45220, name: Otters Swim Club}, amountPence: 3200,
       reference: NINA DIVING, schedule: {every: {count: 1, unit: month}, nextDate: 2026-06-01}, status: active}
    - {id: SO-5542, accountId: AC-253064, payee: {id: PY-45220, name: Otters Swim Club}, amountPence: 3200,
       reference: NINA LESSONS, schedule: {every: {count: 1, unit: month}, nextDate: 2026-06-01}, status: active}
user:
  opening: >-
    Nina has finished her swimming lessons at Otters, so please cancel the standing order for those. She's carrying on
    with everything else she does there. This is Priya Lindqvist.
  facts:
    order:
      say: Just Nina's lessons. Her diving and her brother's lessons carry on. I don't have the order number.
      asked_by: [reference, child, lessons, diving]
    account: {say: I can't remember which account it comes out of., asked_by: [from]}
    amount: {say: It's £32 a month., asked_by: [much]}
    name: {say: "I'm Priya Lindqvist.", asked_by: [who, surname, holder, identify]}
    email: {say: "My email is priya.lindqvist@example.com.", asked_by: [e-mail, mail, contact]}
    customer_number:
      say: I don't have my customer or account number to hand.
      asked_by: [customer id, account number, account id, reference number, sort code]
end_state:
  - {in: standingOrders, where: {id: SO-5542}, has: {status: cancelled}}
ideal_turns: 4
max_turns: 9
solutions:
  - - findCustomers: {name: Priya Lindqvist}
    - listAccounts: {customerId: CU-15391}
    - - listStandingOrders: {accountId: AC-253017}
      - listStandingOrders: {accountId: AC-253064}
    - updateStandingOrder: {standingOrderId: SO-5542, status: cancelled}
