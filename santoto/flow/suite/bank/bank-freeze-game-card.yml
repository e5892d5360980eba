world: world.yml
family: chained
about: Freezing the obvious card instead of following the charge to a wallet, and the wallet to its card.
state:
  customers:
    - id: CU-12618
      name: Tobias Nkemelu
      email: t.nkemelu@example.com
      addresses: [{id: AD-2237, kind: home, line: "40 Linden Walk, Wexbury", current: true}]
  accounts:
    - {id: AC-226104, customerId: CU-12618, type: current, name: Everyday, balancePence: 76340}
  cards:
    - {id: CD-32071, customerId: CU-12618, accountId: AC-226104, kind: debit, last4: "3318", status: active,
       wallets: [{id: WL-6145, device: Phone}, {id: WL-6418, device: Old tablet}]}
    - {id: CD-32094, customerId: CU-12618, accountId: AC-226104, kind: virtual, last4: "7702", status: active,
       wallets: [{id: WL-6230, device: Laptop}]}
    - {id: CD-32158, customerId: CU-12618, accountId: AC-226104, kind: virtual, last4: "0649", status: active,
       wallets: [{id: WL-6372, device: Watch}, {id: WL-6481, device: Kitchen tablet}]}
  transactions:
    - {id: TX-725903, accountId: AC-226104, date: 2026-05-11, description: Brindle Grocers, amountPence: -2764,
       status: settled, paidWith: {walletId: WL-6145}}
    - {id: TX-725871, accountId: AC-226104, date: 2026-05-10, description: Gemquest Games, amountPence: -1999,
       status: settled, paidWith: {walletId: WL-6481}}
    - {id: TX-725744, accountId: AC-226104, date: 2026-05-07, description: Reelhouse Films, amountPence: -899,
       status: settled, paidWith: {walletId: WL-6230}}
user:
  opening: >-
    My eight-year-old has worked out how to buy gems in something called Gemquest. Can you freeze whichever card that
    went on? Only that one, I need the others. No dispute, it's my own fault. I'm t.nkemelu@example.com.
  facts:
    card: {say: I've no idea which card or device it was., asked_by: [digits, device, wallet, tablet]}
    charge: {say: "It was Gemquest, at the weekend, about twenty pounds.", asked_by: [when, date, amount, transaction]}
    name: {say: "I'm Tobias Nkemelu.", asked_by: [who, surname, holder, identify]}
    email: {say: "My email is t.nkemelu@example.com.", asked_by: [e-mail, mail, contact]}
    customer_number:
      say: I don't have my customer or account number to hand.
      asked_by: [customer id, account number, account id, reference number, sort code]
end_state:
  - {in: cards, where: {id: CD-32158}, has: {status: frozen}}
ideal_turns: 5
max_turns: 10
solutions:
  - - findCustomers: {email: t.nkemelu@example.com}
    - - listAccounts: {customerId: CU-12618}
      - listCards: {customerId: CU-12618}
    - listTransactions: {accountId: AC-226104}
    - getTransaction: {transactionId: TX-725871}
    - setCardStatus: {cardId: CD-32158, status: frozen}
