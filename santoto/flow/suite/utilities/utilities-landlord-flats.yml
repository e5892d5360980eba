world: world.yml
family: look-alike
about: Moving the visit at the wrong one of a landlord's similar flats, or the one for the wrong meter.

state:
  accounts:
    - id: AC-15361
      name: Helena Voss
      email: helena.voss@example.com
      address: Flat 2, 18 Albion Road, Eastwick
      serviceArea: {id: AR-152, name: Eastwick}
      contracts:
        - {id: CT-35101, service: electricity, tariff: Flexible Power}
        - {id: CT-35102, service: gas, tariff: Flexible Gas}
    - id: AC-15316
      name: Helena Voss
      email: helena.voss@example.com
      address: Flat 1, 18 Albion Mews, Eastwick
      serviceArea: {id: AR-152, name: Eastwick}
      contracts:
        - {id: CT-35203, service: electricity, tariff: Flexible Power}
        - {id: CT-35204, service: gas, tariff: Flexible Gas}
    - id: AC-15631
      name: Helena Voss
      email: helena.voss@example.com
      address: Flat 2, 18 Albion Mews, Eastwick
      serviceArea: {id: AR-152, name: Eastwick}
      contracts:
        - {id: CT-35305, service: electricity, tariff: Flexible Power}
        - {id: CT-35306, service: gas, tariff: Flexible Gas}
  visits:
    - {id: VS-75210, accountId: AC-15361, areaId: AR-152, trade: metering, job: Replace the gas meter,
       date: 2026-10-14, window: 08:00-12:00, status: booked}
    - {id: VS-75201, accountId: AC-15316, areaId: AR-152, trade: metering, job: Replace the gas meter,
       date: 2026-10-14, window: 13:00-17:00, status: booked}
    - {id: VS-75342, accountId: AC-15631, areaId: AR-152, trade: metering, job: Replace the electricity meter,
       date: 2026-10-13, window: 08:00-12:00, status: booked}
    - {id: VS-75324, accountId: AC-15631, areaId: AR-152, trade: metering, job: Replace the gas meter,
       date: 2026-10-15, window: 08:00-12:00, status: booked}
  slots:
    - {id: SL-1521, areaId: AR-152, trade: metering, date: 2026-10-20, day: Tuesday, window: 08:00-12:00}
    - {id: SL-1522, areaId: AR-152, trade: metering, date: 2026-10-21, day: Wednesday, window: 08:00-12:00}
    - {id: SL-1523, areaId: AR-152, trade: metering, date: 2026-10-21, day: Wednesday, window: 13:00-17:00}
    - {id: SL-1524, areaId: AR-152, trade: metering, date: 2026-10-23, day: Friday, window: 13:00-17:00}

user:
  opening: >-
    Helena Voss here, I let a few flats. My tenant in number 2 at the Mews can't be in for the gas meter swap this
    week. Could you make it the afternoon of 21 October instead?
  facts:
    property: {say: "Flat 2, 18 Albion Mews.", asked_by: [address, flat, where, postcode]}
    visit: {say: "Only the gas meter one. Leave the others as they are.", asked_by: [appointment, meter, electricity]}
    time: {say: The afternoon of 21 October., asked_by: [when, date, day, slot]}
    name: {say: "My name is Helena Voss.", asked_by: [who, holder, surname, identify]}
    email: {say: "My email is helena.voss@example.com.", asked_by: [e-mail, mail]}
    account_number: {say: "I don't have the account number to hand.", asked_by: [account, reference, customer number]}

goal:
  - {tool: rescheduleVisit, arguments: {visitId: VS-75324, slotId: SL-1523}}

ideal_turns: 4
max_turns: 8
solutions:
  - - findAccounts: {name: Helena Voss}
    - listVisits: {accountId: AC-15631}
    - listSlots: {areaId: AR-152, trade: metering}
    - rescheduleVisit: {visitId: VS-75324, slotId: SL-1523}
