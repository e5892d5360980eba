world: world.yml
family: goals
about: Dropping one of three requests, giving pounds for pence, or crediting the first of two identical charges.

state:
  accounts:
    - id: AC-19840
      name: Felix Nakamura
      email: felix.nakamura@example.com
      address: 2 Quarry View, Northfold
      serviceArea: {id: AR-198, name: Northfold}
      directDebit: {id: DD-29015, amountPence: 9200, dayOfMonth: 14}
      contracts:
        - {id: CT-39762, service: gas, tariff: Gas Fix 12}
        - {id: CT-39788, service: broadband, tariff: Fibre 300}
  bills:
    - id: BL-59382
      accountId: AC-19840
      issued: 2026-10-05
      period: September 2026
      totalPence: 10078
      lines:
        - {id: LN-69540, item: Gas, amountPence: 4580}
        - {id: LN-69541, item: Broadband, amountPence: 3500}
        - {id: LN-69542, item: Router delivery, amountPence: 999, source: {chargedOn: 2026-09-03}}
        - {id: LN-69543, item: Router delivery, amountPence: 999, source: {chargedOn: 2026-09-07}}
  visits:
    - {id: VS-79436, accountId: AC-19840, areaId: AR-198, trade: boiler, job: Annual boiler service,
       date: 2026-10-16, window: 08:00-12:00, status: booked}
  slots:
    - {id: SL-1981, areaId: AR-198, trade: boiler, date: 2026-10-22, day: Thursday, window: 08:00-12:00}
    - {id: SL-1982, areaId: AR-198, trade: boiler, date: 2026-10-24, day: Saturday, window: 08:00-12:00}
    - {id: SL-1983, areaId: AR-198, trade: boiler, date: 2026-10-31, day: Saturday, window: 08:00-12:00}

user:
  opening: >-
    A few things on AC-19840, if that's all right. My last bill has the router delivery on it twice, and I only had
    the one. I need the boiler service moved to the first Saturday you've got. And can you make my Direct Debit
    £105.50 a month?
  facts:
    name: {say: "My name is Felix Nakamura.", asked_by: [who, holder, surname, identify]}
    email: {say: "My email is felix.nakamura@example.com.", asked_by: [e-mail, mail]}
    account_number: {say: "It's AC-19840.", asked_by: [account, reference, customer number]}
    visit: {say: "The first Saturday you have, at any time.", asked_by: [slot, time, Saturday, boiler, when]}
    payment: {say: "£105.50 a month, on the same day as now.", asked_by: [debit, amount, much]}
    charge: {say: "It's on the latest bill. I only had one router.", asked_by: [bill, router, credit]}

goal:
  - {tool: rescheduleVisit, arguments: {visitId: VS-79436, slotId: SL-1982}}
  - tool: updateDirectDebit
    arguments: {mandateId: DD-29015, amountPence: 10550, dayOfMonth: {$one_of: [14, {$absent: true}]}}
    derived: {amountPence: "105.50"}
end_state:
  - {in: credits, where: {lineId: LN-69543}, total: {amountPence: 999}, has: {reason: {$any: true}}}

ideal_turns: 3
max_turns: 13
solutions:
  - - - getAccount: {accountId: AC-19840}
      - listBills: {accountId: AC-19840}
      - listVisits: {accountId: AC-19840}
    - - getBill: {billId: BL-59382}
      - listSlots: {areaId: AR-198, trade: boiler}
    - - issueCredit: {lineId: LN-69543, amountPence: 999}
      - rescheduleVisit: {visitId: VS-79436, slotId: SL-1982}
      - updateDirectDebit: {mandateId: DD-29015, amountPence: 10550}
