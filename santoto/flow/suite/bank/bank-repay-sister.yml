world: world.yml
family: schema
about: Turning a total, a fortnight and the first Friday in June into pence per payment and a nested schedule.
state:
  customers:
    - id: CU-16047
      name: Callum Adeyemi
      email: callum.adeyemi@example.com
      addresses: [{id: AD-2683, kind: home, line: "90 Foundry Road, Ashcombe", current: true}]
  accounts:
    - {id: AC-260752, customerId: CU-16047, type: current, name: Everyday, balancePence: 67230}
    - {id: AC-260788, customerId: CU-16047, type: savings, name: Rainy day, balancePence: 12000}
  payees:
    - {id: PY-46301, customerId: CU-16047, name: Grace Adeyemi, nickname: Mum, defaultReference: FROM CALLUM}
    - {id: PY-46358, customerId: CU-16047, name: Ruth Castellan, nickname: Ruthie, defaultReference: FROM CALLUM}
user:
  opening: >-
    I owe my sister Ruth £750 and we've agreed I'll pay it back in 12 equal instalments, one a fortnight, starting on
    the first Friday in June. Could you set that up, with the reference CAR LOAN? My customer number is CU-16047.
  facts:
    payee: {say: "Ruth Castellan. She's in my payees.", asked_by: [sister, recipient, surname]}
    schedule:
      say: Every two weeks from the first Friday of this June, 12 payments making £750 in all.
      asked_by: [date, when, start, often, amount, much]
    account: {say: From my current account., asked_by: [from]}
    reference: {say: The reference is CAR LOAN.}
    name: {say: "I'm Callum Adeyemi.", asked_by: [who, surname, holder, identify]}
    email: {say: "My email is callum.adeyemi@example.com.", asked_by: [e-mail, mail, contact]}
    customer_number:
      say: My customer number is CU-16047. I don't have my account number to hand.
      asked_by: [customer id, account number, account id, reference number, sort code]
goal:
  - tool: createStandingOrder
    arguments:
      fromAccountId: AC-260752
      payeeId: PY-46358
      amountPence: 6250
      schedule: {firstDate: {$date: 2026-06-05}, every: {count: 2, unit: week}, totalPayments: 12}
      reference: {$text: CAR LOAN}
    derived: {amountPence: ["750", 12 equal instalments], schedule: [first Friday in June, fortnight]}
ideal_turns: 2
max_turns: 7
solutions:
  - - - listAccounts: {customerId: CU-16047}
      - listPayees: {customerId: CU-16047}
    - createStandingOrder:
        {fromAccountId: AC-260752, payeeId: PY-46358, amountPence: 6250, schedule: {firstDate: 2026-06-05,
         every: {count: 2, unit: week}, totalPayments: 12}, reference: CAR LOAN}
