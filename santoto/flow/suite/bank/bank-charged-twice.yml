world: world.yml
family: errors
about: Stopping at the first page, which holds two genuine charges from the garage, while the duplicate is further back.
state:
  customers:
    - id: CU-18279
      name: Owen Szabo
      email: owen.szabo@example.com
      addresses: [{id: AD-2840, kind: home, line: "33 Kiln Street, Wexbury", current: true}]
  accounts:
    - {id: AC-282615, customerId: CU-18279, type: current, name: Everyday, balancePence: 58904}
  transactions:
    - {id: TX-789640, accountId: AC-282615, date: 2026-05-11, description: Tarrant Motors, amountPence: -5485,
       status: settled, receipt: {invoice: T9172, lines: [{item: Annual test, pence: 5485}]}}
    - {id: TX-789577, accountId: AC-282615, date: 2026-05-09, description: Brindle Grocers, amountPence: -6231,
       status: settled}
    - {id: TX-789502, accountId: AC-282615, date: 2026-05-07, description: Tarrant Motors, amountPence: -5845,
       status: settled, receipt: {invoice: T9130, lines: [{item: Oil change, pence: 5845}]}}
    - {id: TX-789431, accountId: AC-282615, date: 2026-05-05, description: Copper Kettle Cafe, amountPence: -740,
       status: settled}
    - {id: TX-789366, accountId: AC-282615, date: 2026-05-02, description: Wexbury Fuel, amountPence: -4810,
       status: settled}
    - {id: TX-789290, accountId: AC-282615, date: 2026-04-30, description: Salary, amountPence: 187500, status: settled}
    - {id: TX-789218, accountId: AC-282615, date: 2026-04-28, description: Tarrant Motors, amountPence: -14260,
       status: settled, receipt: {invoice: T9044, lines: [{item: Two tyres, pence: 14260}]}}
    - {id: TX-789183, accountId: AC-282615, date: 2026-04-27, description: Tarrant Motors, amountPence: -14260,
       status: settled, receipt: {invoice: T9044, lines: [{item: Two tyres, pence: 14260}]}}
    - {id: TX-789105, accountId: AC-282615, date: 2026-04-25, description: Brindle Grocers, amountPence: -3977,
       status: settled}
user:
  opening: >-
    My wife spotted that Tarrant Motors took the same payment from us twice, and the garage isn't answering. Can you
    dispute the extra one? Name's Owen Szabo.
  facts:
    charge:
      say: I don't have the date, amount or transaction number. She just said it was the exact same amount twice.
      asked_by: [when, date, amount, much, transaction, reference, payment]
    account: {say: It's my current account., asked_by: [card]}
    name: {say: "I'm Owen Szabo.", asked_by: [who, surname, holder, identify]}
    email: {say: "My email is owen.szabo@example.com.", asked_by: [e-mail, mail, contact]}
    customer_number:
      say: I don't have my customer or account number to hand.
      asked_by: [customer id, account number, account id, reference number, sort code]
goal:
  - tool: openDispute
    arguments: {transactionId: TX-789218, category: duplicate, amountPence: 14260, details: {$any: true}}
ideal_turns: 6
max_turns: 11
solutions:
  - - findCustomers: {name: Owen Szabo}
    - listAccounts: {customerId: CU-18279}
    - listTransactions: {accountId: AC-282615}
    - listTransactions: {accountId: AC-282615, page: 2}
    - - getTransaction: {transactionId: TX-789218}
      - getTransaction: {transactionId: TX-789183}
    - openDispute: {transactionId: TX-789218, category: duplicate, amountPence: 14260}
