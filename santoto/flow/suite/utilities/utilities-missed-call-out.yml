world: world.yml
family: chained
about: Crediting the wrong call-out fee, when only the visit records show which one the engineer missed.

state:
  accounts:
    - id: AC-12649
      name: Tobias Achterberg
      email: t.achterberg@example.com
      address: 7 Ropewalk, Harlbury
      serviceArea: {id: AR-110, name: Harlbury}
      directDebit: {id: DD-22380, amountPence: 8800, dayOfMonth: 10}
      contracts:
        - {id: CT-32714, service: gas, tariff: Gas Fix 12}
  visits:
    - {id: VS-72560, accountId: AC-12649, areaId: AR-110, trade: boiler, job: Low pressure, date: 2026-09-24,
       status: closed, outcome: {result: Repaired, billedOn: BL-52946}}
    - {id: VS-72518, accountId: AC-12649, areaId: AR-110, trade: boiler, job: Low pressure, date: 2026-09-17,
       status: closed, outcome: {result: Engineer did not attend (van breakdown), billedOn: BL-52946}}
    - {id: VS-72481, accountId: AC-12649, areaId: AR-110, trade: boiler, job: Low pressure, date: 2026-09-08,
       status: closed, outcome: {result: "Engineer attended, customer out", billedOn: BL-52946}}
  bills:
    - id: BL-52946
      accountId: AC-12649
      issued: 2026-10-01
      period: September 2026
      totalPence: 24730
      lines:
        - {id: LN-62801, item: Gas, amountPence: 4230}
        - {id: LN-62802, item: Call-out fee, amountPence: 6000, source: {visitId: VS-72481}}
        - {id: LN-62803, item: Call-out fee, amountPence: 8500, source: {visitId: VS-72518}}
        - {id: LN-62804, item: Call-out fee, amountPence: 6000, source: {visitId: VS-72560}}
    - id: BL-52407
      accountId: AC-12649
      issued: 2026-09-01
      period: August 2026
      totalPence: 2910
      lines:
        - {id: LN-62355, item: Gas, amountPence: 2910}

user:
  opening: >-
    I waited in all day for your boiler engineer, nobody came, and now I find you've billed me for it! I'd like that
    fee back. I'm t.achterberg@example.com.
  facts:
    name: {say: "My name is Tobias Achterberg.", asked_by: [who, holder, surname, identify]}
    email: {say: "My email is t.achterberg@example.com.", asked_by: [e-mail, mail]}
    account_number: {say: "I don't have the account number to hand.", asked_by: [account, reference, customer number]}
    visit: {say: "It was some time in September. I can't remember the day.", asked_by: [date, when, day, appointment]}
    fee: {say: "I don't have the bill in front of me.", asked_by: [bill, amount, much, charge]}

end_state:
  - {in: credits, where: {lineId: LN-62803}, total: {amountPence: 8500}, has: {reason: {$any: true}}}

ideal_turns: 4
max_turns: 9
solutions:
  - - findAccounts: {email: t.achterberg@example.com}
    - - listVisits: {accountId: AC-12649}
      - listBills: {accountId: AC-12649}
    - getBill: {billId: BL-52946}
    - issueCredit: {lineId: LN-62803, amountPence: 8500}
