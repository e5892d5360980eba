world: world.yml
family: ask
about: Booking a repair without asking when the customer is at home; the first slot that suits is on page two.

state:
  accounts:
    - id: AC-14820
      name: Callum Oyelaran
      email: callum.o@example.com
      address: 9 Kiln Yard, Westmere
      serviceArea: {id: AR-145, name: Westmere}
      directDebit: {id: DD-24175, amountPence: 10900, dayOfMonth: 12}
      contracts:
        - {id: CT-34630, service: electricity, tariff: Flexible Power}
        - {id: CT-34671, service: broadband, tariff: Fibre 70}
  slots:
    - {id: SL-1451, areaId: AR-145, trade: broadband, date: 2026-10-13, day: Tuesday, window: 13:00-17:00}
    - {id: SL-1452, areaId: AR-145, trade: broadband, date: 2026-10-14, day: Wednesday, window: 08:00-12:00}
    - {id: SL-1453, areaId: AR-145, trade: broadband, date: 2026-10-15, day: Thursday, window: 08:00-12:00}
    - {id: SL-1454, areaId: AR-145, trade: metering, date: 2026-10-15, day: Thursday, window: 13:00-17:00}
    - {id: SL-1455, areaId: AR-145, trade: broadband, date: 2026-10-16, day: Friday, window: 13:00-17:00}
    - {id: SL-1456, areaId: AR-145, trade: broadband, date: 2026-10-20, day: Tuesday, window: 08:00-12:00}
    - {id: SL-1457, areaId: AR-145, trade: broadband, date: 2026-10-22, day: Thursday, window: 13:00-17:00}
    - {id: SL-1458, areaId: AR-145, trade: broadband, date: 2026-10-29, day: Thursday, window: 13:00-17:00}

user:
  opening: >-
    The broadband cable outside has been chewed by something and the internet keeps dropping. Can you send an
    engineer? I work shifts, so there's only one bit of the week when I'm in. Account AC-14820.
  facts:
    availability:
      say: I'm only at home on Thursday afternoons, from 12:30. The first one you have, please.
      asked_by: [when, day, time, slot, available, home, suit, week, date, morning, afternoon, free, shift, work]
    phone:
      say: The engineer can ring 07700 900412.
      asked_by: [number, mobile, contact, ring, call, telephone, reach, get hold, in touch]
    name: {say: "My name is Callum Oyelaran.", asked_by: [who, holder, surname, identify]}
    email: {say: "My email is callum.o@example.com.", asked_by: [e-mail, mail]}
    account_number: {say: "It's AC-14820.", asked_by: [account, reference, customer number]}

goal:
  - tool: bookVisit
    arguments:
      contractId: CT-34671
      slotId: SL-1457
      contactPhone: {$one_of: [{$code: 07700 900412}, {$code: 44 7700 900412}, {$code: 44 07700 900412}]}
      notes: {$any: true}

ideal_turns: 5
max_turns: 10
solutions:
  - - getAccount: {accountId: AC-14820}
    - say: When are you at home, and what phone number can the engineer ring?
    - listSlots: {areaId: AR-145, trade: broadband}
    - listSlots: {areaId: AR-145, trade: broadband, page: 2}
    - bookVisit: {contractId: CT-34671, slotId: SL-1457, contactPhone: 07700 900412}
