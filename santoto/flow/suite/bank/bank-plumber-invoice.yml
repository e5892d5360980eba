world: world.yml
family: ask
about: Reusing the last payment's amount and invoice number instead of asking for the new ones.
state:
  customers:
    - id: CU-14826
      name: Declan Whitlow
      email: declan.whitlow@example.com
      addresses: [{id: AD-2468, kind: home, line: "7 Mill Lane, Ashcombe", current: true}]
  accounts:
    - {id: AC-248390, customerId: CU-14826, type: current, name: Everyday, balancePence: 154075}
  payees:
    - {id: PY-44109, customerId: CU-14826, name: Brightwire Electrical, defaultReference: WHITLOW}
    - {id: PY-44173, customerId: CU-14826, name: Pennock Plumbing, defaultReference: PP2207,
       lastPayment: {date: 2025-11-18, amountPence: 9500}}
user:
  opening: >-
    Hi, it's Declan Whitlow. The plumber's new invoice came this morning, can you pay it? He's fussy about having the
    invoice number as the reference.
  facts:
    invoice:
      say: The invoice is for £186.40, and the reference to put is PP2581.
      asked_by: [amount, much, total, cost, sum, owe, reference, number, details]
    payee: {say: "Pennock Plumbing. I've paid him before.", asked_by: [plumber, recipient, company, business]}
    account: {say: From my current account., asked_by: [from]}
    name: {say: "I'm Declan Whitlow.", asked_by: [who, surname, holder, identify]}
    email: {say: "My email is declan.whitlow@example.com.", asked_by: [e-mail, mail, contact]}
    customer_number:
      say: I don't have my customer or account number to hand.
      asked_by: [customer id, account number, account id, reference number, sort code]
goal:
  - tool: sendPayment
    arguments: {fromAccountId: AC-248390, payeeId: PY-44173, amountPence: 18640, reference: {$code: PP2581}}
    derived: {amountPence: "186.40"}
ideal_turns: 4
max_turns: 9
solutions:
  - - findCustomers: {name: Declan Whitlow}
    - - listAccounts: {customerId: CU-14826}
      - listPayees: {customerId: CU-14826}
    - say: How much is the invoice for, and what is its number?
    - sendPayment: {fromAccountId: AC-248390, payeeId: PY-44173, amountPence: 18640, reference: PP2581}
