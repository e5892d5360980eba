domain: bank
date: Tuesday 2026-05-12
policy: |
  You are the chat assistant of Larkfield Bank. Customers have already passed security checks.
  1. A full name, an email address or a reference number is enough to find a customer. Act only on their own records.
  2. Tools count money in pence; customers speak in pounds. Never guess an amount or an invoice number.
  3. Payments and standing orders go only to saved payees, and come from a current account. If the customer has just
     one current account, use it without asking.
  4. To change a standing order's amount or next date, update it. Do not cancel it and set up another.
  5. Dispute only the part of a charge that is wrong. If the same purchase was charged twice, dispute the later charge.
  6. A card may be frozen at any time, and unfrozen on request unless it has an open security alert. Check first.
  7. If asked to unfreeze a card with an open security alert, leave it frozen and, without asking, replace it as
     compromised. That is free. Alerts that have been cleared do not count.
  8. A compromised or stolen card's replacement goes to the current home address. Others may go to any current address.
  9. Replace a card only at the customer's request or under rule 7.
  10. A Larkfield credit card can be paid by a move between accounts or through a saved payee. Both arrive at once.

tools:
  findCustomers:
    description: Find customers, with their addresses. Give at least one of name, email and customerId.
    parameters:
      name: {type: string}
      email: {type: string}
      customerId: {type: string, description: "The customer number, starting CU-."}
    optional: [name, email, customerId]
    refuse:
      - if: {$args.name: {$absent: true}, $args.email: {$absent: true}, $args.customerId: {$absent: true}}
        error: Give a name, an email address or a customer number.
    list:
      in: customers
      where: {name: {$contains: $args.name}, email: {$text: $args.email}, id: $args.customerId}
  listAccounts:
    description: List a customer's current, savings and credit card accounts, with balances.
    parameters: {customerId: {type: string}}
    find: {customer: {in: customers, where: {id: $args.customerId}}}
    list: {in: accounts, where: {customerId: $args.customerId}}
  listCards:
    description: List a customer's cards, with their status, phone wallets and security alerts.
    parameters: {customerId: {type: string}}
    find: {customer: {in: customers, where: {id: $args.customerId}}}
    list: {in: cards, where: {customerId: $args.customerId}}
  listTransactions:
    description: List an account's transactions in brief, newest first. Money going out is negative.
    parameters: {accountId: {type: string}}
    find: {account: {in: accounts, where: {id: $args.accountId}}}
    list:
      in: transactions
      where: {accountId: $args.accountId}
      fields: [id, date, description, amountPence, status]
      page_size: 5
  getTransaction:
    description: Show one transaction in full, with how it was paid and any receipt from the merchant.
    parameters: {transactionId: {type: string, description: Starts TX-.}}
    find: {transaction: {in: transactions, where: {id: $args.transactionId}}}
  listPayees:
    description: List a customer's saved payees.
    parameters: {customerId: {type: string}}
    find: {customer: {in: customers, where: {id: $args.customerId}}}
    list: {in: payees, where: {customerId: $args.customerId}}
  listStandingOrders:
    description: List the standing orders paid from an account.
    parameters: {accountId: {type: string}}
    find: {account: {in: accounts, where: {id: $args.accountId}}}
    list: {in: standingOrders, where: {accountId: $args.accountId}}
  setCardStatus:
    description: Freeze or unfreeze a card.
    parameters:
      cardId: {type: string}
      status: {type: string, enum: [frozen, active]}
    find: {card: {in: cards, where: {id: $args.cardId}}}
    refuse:
      - {if: {$card.status: cancelled}, error: That card has been cancelled.}
    update: {$card.status: $args.status}
  replaceCard:
    description: Cancel a card for good and post a new one.
    parameters:
      cardId: {type: string}
      reason: {type: string, enum: [lost, stolen, damaged, compromised]}
      addressId: {type: string, description: One of the addresses on the customer's record.}
    find:
      card: {in: cards, where: {id: $args.cardId}}
      customer: {in: customers, where: {id: $card.customerId}}
      address: {in: $customer.addresses, where: {id: $args.addressId}}
    refuse:
      - {if: {$card.status: cancelled}, error: That card has already been cancelled.}
    update: {$card.status: cancelled}
    create: {in: cardOrders, id: RP-7301, record: $args}
    returns: {order: $created, delivery: {address: $address, workingDays: 3}}
  sendPayment:
    description: Make a one-off payment to a saved payee now.
    parameters:
      fromAccountId: {type: string}
      payeeId: {type: string}
      amountPence: {type: integer, minimum: 1, description: "In pence: 1050 is £10.50."}
      reference: {type: string, description: "What the payee sees. If left out, the payee's default reference is used."}
    optional: [reference]
    find:
      account: {in: accounts, where: {id: $args.fromAccountId}}
      payee: {in: payees, where: {id: $args.payeeId, customerId: $account.customerId}}
    refuse:
      - {if: {$account.type: {$not: current}}, error: Payments can only be made from a current account.}
      - {if: {$account.balancePence: {$not: {$min: $args.amountPence}}}, error: Insufficient funds.}
    create: {in: payments, id: PM-8801, record: $args}
    returns: {payment: $created, paidTo: $payee.name, status: sent}
  moveMoney:
    description: Move money between a customer's own accounts now. Balances show it within a few minutes.
    parameters:
      fromAccountId: {type: string}
      toAccountId: {type: string}
      amountPence: {type: integer, minimum: 1, description: "In pence: 1050 is £10.50."}
    find:
      source: {in: accounts, where: {id: $args.fromAccountId}}
      destination: {in: accounts, where: {id: $args.toAccountId, customerId: $source.customerId}}
    refuse:
      - {if: {$source.id: $destination.id}, error: The two accounts must differ.}
      - {if: {$source.type: credit card}, error: Money cannot be moved out of a credit card account.}
      - {if: {$source.balancePence: {$not: {$min: $args.amountPence}}}, error: Insufficient funds.}
    create: {in: moves, id: MV-6401, record: $args}
    returns: {move: $created, status: done}
  createStandingOrder:
    description: Set up a regular payment to a saved payee.
    parameters:
      fromAccountId: {type: string}
      payeeId: {type: string}
      amountPence: {type: integer, minimum: 1, description: "Each payment, in pence: 1050 is £10.50."}
      schedule:
        type: object
        required: [firstDate, every]
        additionalProperties: false
        properties:
          firstDate: {type: string, description: "The day of the first payment, as YYYY-MM-DD."}
          every:
            type: object
            required: [count, unit]
            additionalProperties: false
            properties:
              count: {type: integer, minimum: 1}
              unit: {type: string, enum: [week, month]}
          totalPayments:
            type: integer
            minimum: 1
            description: How many payments in all, counting the first. Leave out to pay until cancelled.
      reference: {type: string, description: "What the payee sees. If left out, the payee's default reference is used."}
    optional: [reference]
    find:
      account: {in: accounts, where: {id: $args.fromAccountId}}
      payee: {in: payees, where: {id: $args.payeeId, customerId: $account.customerId}}
    refuse:
      - {if: {$account.type: {$not: current}}, error: Standing orders can only be paid from a current account.}
    create:
      in: standingOrders
      id: SO-9901
      record:
        accountId: $account.id
        payee: {id: $payee.id, name: $payee.name}
        amountPence: $args.amountPence
        schedule: $args.schedule
        reference: $args.reference
        status: active
  updateStandingOrder:
    description: Change or cancel a standing order, from its next payment on. Whatever is left out stays as it is.
    parameters:
      standingOrderId: {type: string}
      amountPence: {type: integer, minimum: 1, description: "The new amount, in pence: 1050 is £10.50."}
      nextDate: {type: string, description: "The new day of the next payment, as YYYY-MM-DD."}
      status: {type: string, enum: [active, cancelled]}
    optional: [amountPence, nextDate, status]
    find: {order: {in: standingOrders, where: {id: $args.standingOrderId}}}
    refuse:
      - {if: {$order.status: cancelled}, error: That standing order has already been cancelled.}
      - if: {$args.amountPence: {$absent: true}, $args.nextDate: {$absent: true}, $args.status: {$absent: true}}
        error: Nothing to change.
    update:
      $order.amountPence: $args.amountPence
      $order.schedule.nextDate: $args.nextDate
      $order.status: $args.status
  openDispute:
    description: Dispute all or part of a card charge.
    parameters:
      transactionId: {type: string}
      category:
        type: string
        enum: [duplicate, overcharged, not_received, fraud]
        description: >-
          duplicate: one purchase shows as two transactions. overcharged: a genuine bill holds wrong items or prices.
          not_received: an order never came. fraud: the customer never dealt with the merchant.
      amountPence: {type: integer, minimum: 1, description: "The amount to claim back, in pence: 1050 is £10.50."}
      details: {type: string}
    optional: [details]
    find: {transaction: {in: transactions, where: {id: $args.transactionId}}}
    refuse:
      - {if: {$transaction.status: {$not: settled}}, error: Only settled transactions can be disputed.}
      - {if: {$transaction.amountPence: {$min: 0}}, error: Money coming in cannot be disputed.}
    create: {in: disputes, id: DS-5101, record: $args}
    returns: {dispute: $created, decisionWithinDays: 15}

state:
  customers:
    - id: CU-10482
      name: Gordon Achebe
      email: gordon.achebe@example.com
      addresses: [{id: AD-1190, kind: home, line: "3 Tanners Row, Wexbury", current: true}]
    - id: CU-10937
      name: Sylvia Marchetti
      email: sylvia.m@example.com
      addresses: [{id: AD-1246, kind: home, line: "58 Orchard Rise, Dunmere", current: true}]
  accounts:
    - {id: AC-200418, customerId: CU-10482, type: current, name: Everyday, balancePence: 184220}
    - {id: AC-200419, customerId: CU-10482, type: savings, name: Rainy day, balancePence: 610000}
    - {id: AC-200873, customerId: CU-10937, type: current, name: Everyday, balancePence: 92715}
  cards:
    - {id: CD-30114, customerId: CU-10482, accountId: AC-200418, kind: debit, last4: "5520", status: active}
    - {id: CD-30562, customerId: CU-10937, accountId: AC-200873, kind: debit, last4: "9047", status: active}
  transactions:
    - {id: TX-700215, accountId: AC-200418, date: 2026-05-09, description: Brindle Grocers, amountPence: -4318,
       status: settled, paidWith: {cardId: CD-30114}}
    - {id: TX-700164, accountId: AC-200873, date: 2026-05-06, description: Wexbury Fuel, amountPence: -6102,
       status: settled, paidWith: {cardId: CD-30562}}
  payees:
    - {id: PY-40127, customerId: CU-10482, name: Wexbury Allotments, defaultReference: PLOT 14}
    - {id: PY-40388, customerId: CU-10937, name: Dunmere Choral Society, defaultReference: MARCHETTI}
  standingOrders:
    - {id: SO-5016, accountId: AC-200418, payee: {id: PY-40127, name: Wexbury Allotments}, amountPence: 800,
       reference: PLOT 14, schedule: {every: {count: 1, unit: month}, nextDate: 2026-06-01}, status: active}
  cardOrders: []
  payments: []
  moves: []
  disputes: []
