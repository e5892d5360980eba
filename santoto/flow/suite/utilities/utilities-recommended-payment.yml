world: world.yml
family: nested
about: Taking the usage-only figure, or an older bill's advice, for the recommended payment deep in the latest bill.

state:
  accounts:
    - id: AC-11736
      name: Gwen Pritchard
      email: gwen.pritchard@example.com
      address: 21 Larch Close, Harlbury
      serviceArea: {id: AR-110, name: Harlbury}
      directDebit: {id: DD-21594, amountPence: 9500, dayOfMonth: 5}
      contracts:
        - {id: CT-31208, service: electricity, tariff: Flexible Power}
        - {id: CT-31209, service: gas, tariff: Flexible Gas}
  bills:
    - id: BL-51873
      accountId: AC-11736
      issued: 2026-10-02
      period: July to September 2026
      totalPence: 31260
      lines:
        - {id: LN-61450, item: Electricity, amountPence: 21840}
        - {id: LN-61451, item: Gas, amountPence: 9420}
      paymentReview:
        current: {monthlyPence: 9500}
        nextTwelveMonths:
          usageOnly: {monthlyPence: 12150}
          recommended: {monthlyPence: 13675, covers: Usage and the balance owed}
    - id: BL-51322
      accountId: AC-11736
      issued: 2026-07-02
      period: April to June 2026
      totalPence: 34100
      lines:
        - {id: LN-61077, item: Electricity, amountPence: 20300}
        - {id: LN-61078, item: Gas, amountPence: 13800}
      paymentReview:
        nextTwelveMonths:
          recommended: {monthlyPence: 11800, covers: Usage and the balance owed}

user:
  opening: >-
    My last bill said I'm not paying enough each month, and I've gone and recycled it. Could you put my Direct Debit
    up to whatever it recommended? The account is AC-11736.
  facts:
    name: {say: "My name is Gwen Pritchard.", asked_by: [who, holder, surname, identify]}
    email: {say: "My email is gwen.pritchard@example.com.", asked_by: [e-mail, mail]}
    account_number: {say: "It's AC-11736.", asked_by: [account, reference, customer number]}
    amount: {say: "Whatever the latest bill recommended. I don't remember it.", asked_by: [much, figure, bill]}
    day: {say: Keep the same payment day., asked_by: [date, when]}

goal:
  - tool: updateDirectDebit
    arguments: {mandateId: DD-21594, amountPence: 13675, dayOfMonth: {$one_of: [5, {$absent: true}]}}

ideal_turns: 3
max_turns: 8
solutions:
  - - - getAccount: {accountId: AC-11736}
      - listBills: {accountId: AC-11736}
    - getBill: {billId: BL-51873}
    - updateDirectDebit: {mandateId: DD-21594, amountPence: 13675}
