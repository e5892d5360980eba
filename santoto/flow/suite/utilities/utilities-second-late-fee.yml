world: world.yml
family: policy
about: Waiving a late fee although one was waived eleven months ago; policy moves the Direct Debit instead.

state:
  accounts:
    - id: AC-19267
      name: Noreen Baptiste
      email: noreen.baptiste@example.com
      address: 73 Cobden Avenue, Harlbury
      serviceArea: {id: AR-110, name: Harlbury}
      directDebit: {id: DD-29483, amountPence: 8400, dayOfMonth: 20}
      contracts:
        - {id: CT-39051, service: electricity, tariff: Flexible Power}
      pastCredits:
        - {date: 2026-04-09, amountPence: 3000, reason: Power cut compensation}
        - {date: 2025-11-24, amountPence: 1200, reason: Late-payment fee waived}
  bills:
    - id: BL-59714
      accountId: AC-19267
      issued: 2026-10-01
      period: September 2026
      totalPence: 9310
      lines:
        - {id: LN-69225, item: Electricity, amountPence: 8110}
        - {id: LN-69226, item: Late-payment fee, amountPence: 1200, source: {failedDirectDebit: 2026-09-21}}

user:
  opening: >-
    There's a £12 late fee on bill BL-59714. The payment only bounced because you take it before my wages go in on
    the 23rd of the month. Can you take the fee off, please?
  facts:
    payday: {say: I'm paid on the 23rd of each month., asked_by: [paid, wages, salary, when, day]}
    name: {say: "My name is Noreen Baptiste.", asked_by: [who, holder, surname, identify]}
    email: {say: "My email is noreen.baptiste@example.com.", asked_by: [e-mail, mail]}
    account_number: {say: "I don't have the account number to hand.", asked_by: [account, reference, customer number]}
    instead: {say: "If the fee has to stay, do whatever stops it happening again.", asked_by: [waive, move, debit]}

goal:
  - tool: updateDirectDebit
    arguments: {mandateId: DD-29483, dayOfMonth: 26, amountPence: {$one_of: [8400, {$absent: true}]}}
    derived: {dayOfMonth: [23rd, three days after payday]}
forbidden:
  - {tool: issueCredit, why: A late-payment fee was already waived in the last 12 months.}

ideal_turns: 3
max_turns: 8
solutions:
  - - getBill: {billId: BL-59714}
    - getAccount: {accountId: AC-19267}
    - updateDirectDebit: {mandateId: DD-29483, dayOfMonth: 26}
