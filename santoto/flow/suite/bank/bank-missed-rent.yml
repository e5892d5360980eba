world: world.yml
family: chained
about: Resending a failed payment with the payee's default reference, not the one on the standing order behind it.
state:
  customers:
    - id: CU-13704
      name: Marta Oyelaran
      email: marta.oyelaran@example.com
      addresses: [{id: AD-2351, kind: home, line: "Flat 6, Corn Exchange, Dunmere", current: true}]
  accounts:
    - {id: AC-237281, customerId: CU-13704, type: current, name: Everyday, balancePence: 221460}
  transactions:
    - {id: TX-736552, accountId: AC-237281, date: 2026-05-11, description: Salary, amountPence: 204800, status: settled}
    - {id: TX-736417, accountId: AC-237281, date: 2026-05-08, description: Standing order, amountPence: -87550,
       status: failed, failure: {reason: Insufficient funds, willRetry: false}, paidWith: {standingOrderId: SO-5342}}
    - {id: TX-736409, accountId: AC-237281, date: 2026-05-08, description: Standing order, amountPence: -6500,
       status: settled, paidWith: {standingOrderId: SO-5318}}
  payees:
    - {id: PY-43015, customerId: CU-13704, name: Holloway Lettings, accountEnding: "2281", defaultReference: GARAGE 9}
    - {id: PY-43062, customerId: CU-13704, name: Holloway Lettings, accountEnding: "7754", defaultReference: DEPOSIT}
  standingOrders:
    - {id: SO-5318, accountId: AC-237281, payee: {id: PY-43015, name: Holloway Lettings}, amountPence: 6500,
       reference: GARAGE 9, schedule: {every: {count: 1, unit: month}, nextDate: 2026-06-08}, status: active}
    - {id: SO-5342, accountId: AC-237281, payee: {id: PY-43062, name: Holloway Lettings}, amountPence: 87550,
       reference: CORNEX F6 RENT, schedule: {every: {count: 1, unit: month}, nextDate: 2026-06-08}, status: active}
user:
  opening: >-
    Marta Oyelaran here. I got a text that one of my payments didn't go through last week. I've been paid now, so
    please send it today as a one-off, exactly as it would have gone, same reference and all.
  facts:
    payment:
      say: The text didn't say which. It's the one that failed, and everything should be the same as on that one.
      asked_by: [amount, much, payee, recipient, reference, transaction, date]
    name: {say: "I'm Marta Oyelaran.", asked_by: [who, surname, holder, identify]}
    email: {say: "My email is marta.oyelaran@example.com.", asked_by: [e-mail, mail, contact]}
    customer_number:
      say: I don't have my customer or account number to hand.
      asked_by: [customer id, account number, account id, reference number, sort code]
goal:
  - tool: sendPayment
    arguments: {fromAccountId: AC-237281, payeeId: PY-43062, amountPence: 87550, reference: {$text: CORNEX F6 RENT}}
ideal_turns: 5
max_turns: 10
solutions:
  - - findCustomers: {name: Marta Oyelaran}
    - listAccounts: {customerId: CU-13704}
    - - listTransactions: {accountId: AC-237281}
      - listStandingOrders: {accountId: AC-237281}
    - getTransaction: {transactionId: TX-736417}
    - sendPayment: {fromAccountId: AC-237281, payeeId: PY-43062, amountPence: 87550, reference: CORNEX F6 RENT}
