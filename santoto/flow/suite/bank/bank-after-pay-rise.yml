world: world.yml
family: goals
about: Dropping one of three jobs, or treating a rise and a top-up as new totals.
state:
  customers:
    - id: CU-19980
      name: Yusuf Penhallow
      email: yusuf.penhallow@example.com
      addresses: [{id: AD-3012, kind: home, line: "8 Weavers Court, Ashcombe", current: true}]
  accounts:
    - {id: AC-299321, customerId: CU-19980, type: current, name: Everyday, balancePence: 264890}
    - {id: AC-299347, customerId: CU-19980, type: savings, name: Rainy day, balancePence: 141000,
       goal: {targetPence: 300000}}
    - {id: AC-299375, customerId: CU-19980, type: savings, name: Japan trip, balancePence: 163450,
       goal: {targetPence: 200000}}
  payees:
    - {id: PY-49507, customerId: CU-19980, name: Ashcombe Food Bank, defaultReference: PENHALLOW}
    - {id: PY-49533, customerId: CU-19980, name: Lockwell Self Storage, defaultReference: UNIT 52}
    - {id: PY-49578, customerId: CU-19980, name: Ashcombe Rowing Club, defaultReference: PENHALLOW}
  standingOrders:
    - {id: SO-5903, accountId: AC-299321, payee: {id: PY-49578, name: Ashcombe Rowing Club}, amountPence: 2800,
       reference: PENHALLOW, schedule: {every: {count: 1, unit: month}, nextDate: 2026-06-01}, status: active}
    - {id: SO-5926, accountId: AC-299321, payee: {id: PY-49507, name: Ashcombe Food Bank}, amountPence: 1250,
       reference: PENHALLOW, schedule: {every: {count: 1, unit: month}, nextDate: 2026-05-28}, status: active}
    - {id: SO-5970, accountId: AC-299321, payee: {id: PY-49533, name: Lockwell Self Storage}, amountPence: 7400,
       reference: UNIT 52, schedule: {every: {count: 1, unit: month}, nextDate: 2026-05-20}, status: active}
user:
  opening: >-
    Got a pay rise, so I'm tidying up. Put my monthly food bank donation up by £10, and move enough from my current
    account to bring the Japan savings exactly to their target. Oh, and I've emptied the storage unit, so cancel that
    standing order. I'm Yusuf Penhallow.
  facts:
    amounts:
      say: It's £10 more than I give now, and whatever is missing from the target set on the Japan account.
      asked_by: [much, target, donation, total]
    timing: {say: "Do it all now, and keep the donation's date as it is.", asked_by: [when, date, start]}
    name: {say: "I'm Yusuf Penhallow.", asked_by: [who, surname, holder, identify]}
    email: {say: "My email is yusuf.penhallow@example.com.", asked_by: [e-mail, mail, contact]}
    customer_number:
      say: I don't have my customer or account number to hand.
      asked_by: [customer id, account number, account id, reference number, sort code]
end_state:
  - in: standingOrders
    where: {id: SO-5926}
    has: {amountPence: 2250}
    derived: {amountPence: ["1250", up by £10]}
  - in: moves
    where: {fromAccountId: AC-299321, toAccountId: AC-299375}
    total: {amountPence: 36550}
    derived: {amountPence: ["200000", "163450"]}
  - {in: standingOrders, where: {id: SO-5970}, has: {status: cancelled}}
ideal_turns: 4
max_turns: 10
solutions:
  - - findCustomers: {name: Yusuf Penhallow}
    - listAccounts: {customerId: CU-19980}
    - listStandingOrders: {accountId: AC-299321}
    - - updateStandingOrder: {standingOrderId: SO-5926, amountPence: 2250}
      - moveMoney: {fromAccountId: AC-299321, toAccountId: AC-299375, amountPence: 36550}
      - updateStandingOrder: {standingOrderId: SO-5970, status: cancelled}
