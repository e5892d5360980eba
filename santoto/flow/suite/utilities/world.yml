domain: utilities
date: Monday 2026-10-12
policy: |
  You work in customer service at Fenwick & Vale, which supplies electricity, gas and broadband to homes.
  1. A name, an email address or an account number is enough to identify a customer. Each property has its own
     account, with one contract for each service.
  2. Submit meter readings as whole numbers: drop any digits after the decimal point, and never round up. Never
     guess a reading or the day on which it was taken.
  3. Credit in full a charge that was billed twice (credit the later one), or a call-out fee for a visit that our
     engineer missed. The fee stands if the visit took place or the customer was out.
  4. Waive a late-payment fee on request, by crediting it, unless one was already waived in the last 12 months.
  5. If a late-payment fee cannot be waived, and the Direct Debit failed because it is taken before the customer's
     payday, move it to three days after payday without asking, and leave its amount alone.
  6. Book engineer visits in the property's own service area, in a slot for the right trade. Give the earliest slot
     that suits the customer. To move a visit, reschedule it; do not book a second one.
  7. A new visit needs a phone number for the day, given by the customer.
  8. When a customer moves home, transfer only the contracts that they want to take. The others end by themselves.
  9. Tariff switches take effect today and carry no exit fee.
  10. Anyone who smells gas must be told to ring the gas emergency line at once.

tools:
  findAccounts:
    description: Search for accounts by the holder's name or email address. Give at least one.
    parameters: {name: {type: string}, email: {type: string}}
    optional: [name, email]
    refuse:
      - {if: {$args.name: {$absent: true}, $args.email: {$absent: true}}, error: Give a name or an email address.}
    list:
      in: accounts
      where: {name: {$contains: $args.name}, email: {$text: $args.email}}
      fields: [id, name, email, address]
  getAccount:
    description: Get an account with its service area, contracts, meters, Direct Debit and past credits.
    parameters: {accountId: {type: string, description: "The account number, starting AC-"}}
    find:
      account: {in: accounts, where: {id: $args.accountId}}
  listBills:
    description: List an account's bills, newest first, without their details.
    parameters: {accountId: {type: string}}
    find:
      account: {in: accounts, where: {id: $args.accountId}}
    list: {in: bills, where: {accountId: $args.accountId}, fields: [id, issued, period, totalPence], page_size: 4}
  getBill:
    description: Get a bill with its lines and any payment review.
    parameters: {billId: {type: string}}
    find:
      bill: {in: bills, where: {id: $args.billId}}
  listTariffs:
    description: List the tariffs on sale for a service.
    parameters: {service: {type: string, enum: [electricity, gas, broadband]}}
    list: {in: tariffs, where: {service: $args.service}}
  listVisits:
    description: List an account's past and coming engineer visits.
    parameters: {accountId: {type: string}}
    find:
      account: {in: accounts, where: {id: $args.accountId}}
    list: {in: visits, where: {accountId: $args.accountId}}
  listSlots:
    description: List the free engineer slots for a trade in a service area, earliest first.
    parameters:
      areaId: {type: string, description: "The service area, starting AR-"}
      trade: {type: string, enum: [metering, broadband, boiler]}
    find:
      area: {in: slots, where: {areaId: $args.areaId}}
    list: {in: slots, where: {areaId: $args.areaId, trade: $args.trade}, fields: [id, date, day, window], page_size: 4}
  submitReading:
    description: Record a meter reading, with one value for each of the meter's registers.
    parameters:
      meterId: {type: string, description: "The meter's id, starting MT-"}
      readOn: {type: string, description: "The day on which the meter was read, as YYYY-MM-DD"}
      registers:
        type: array
        minItems: 1
        items:
          type: object
          properties:
            register: {type: string, enum: [single, day, night]}
            value: {type: integer, minimum: 0}
          required: [register, value]
          additionalProperties: false
    find:
      account: {in: accounts, where: {contracts.meter.id: $args.meterId}}
      contract: {in: $account.contracts, where: {meter.id: $args.meterId}}
    refuse:
      - {if: {$args.readOn: {$min: 2026-10-13}}, error: "readOn must be YYYY-MM-DD, and not in the future."}
    update:
      $contract.meter.lastReading: {date: $args.readOn, source: customer, registers: $args.registers}
    returns: {meter: $contract.meter}
  switchTariff:
    description: Put a contract on another tariff.
    parameters: {contractId: {type: string}, tariffId: {type: string}}
    find:
      account: {in: accounts, where: {contracts.id: $args.contractId}}
      contract: {in: $account.contracts, where: {id: $args.contractId}}
      tariff: {in: tariffs, where: {id: $args.tariffId}}
    refuse:
      - {if: {$tariff.service: {$not: $contract.service}}, error: That tariff is for another service.}
      - if: {$contract.meter.lastReading.source: estimate}
        error: >-
          Not switched: the old tariff cannot be closed on an estimate. Submit a reading that the customer has taken
          from this contract's meter, then switch again.
    update: {$contract.tariff: $tariff.name}
    returns: {contract: $contract}
  bookVisit:
    description: Book a new engineer visit for a contract.
    parameters:
      contractId: {type: string}
      slotId: {type: string}
      contactPhone: {type: string, description: The number that the engineer rings on the day}
      notes: {type: string}
    optional: [notes]
    find:
      account: {in: accounts, where: {contracts.id: $args.contractId}}
      slot: {in: slots, where: {id: $args.slotId}}
    refuse:
      - {if: {$slot.areaId: {$not: $account.serviceArea.id}}, error: That slot is in another service area.}
    create:
      in: visits
      id: VS-90001
      record:
        accountId: $account.id
        contractId: $args.contractId
        areaId: $slot.areaId
        trade: $slot.trade
        date: $slot.date
        window: $slot.window
        contactPhone: $args.contactPhone
        notes: $args.notes
        status: booked
  rescheduleVisit:
    description: Move a booked engineer visit to another slot.
    parameters: {visitId: {type: string}, slotId: {type: string}}
    find:
      visit: {in: visits, where: {id: $args.visitId}}
      slot: {in: slots, where: {id: $args.slotId}}
    refuse:
      - {if: {$visit.status: {$not: booked}}, error: Only a visit that is still booked can be moved.}
      - {if: {$slot.areaId: {$not: $visit.areaId}}, error: That slot is in another service area.}
      - {if: {$slot.trade: {$not: $visit.trade}}, error: That slot is for another trade.}
    update: {$visit.date: $slot.date, $visit.window: $slot.window}
    returns: {visit: $visit}
  scheduleMove:
    description: Register a home move, and transfer contracts to the new address.
    parameters:
      accountId: {type: string}
      moveDate: {type: string, description: YYYY-MM-DD}
      newAddress:
        type: object
        properties:
          line1: {type: string, description: House number and street}
          town: {type: string}
          postcode: {type: string}
        required: [line1, town, postcode]
      transferContractIds: {type: array, items: {type: string}, description: The contracts that move too}
    find:
      account: {in: accounts, where: {id: $args.accountId}}
    refuse:
      - {if: {$args.moveDate: {$max: 2026-10-11}}, error: "moveDate must be YYYY-MM-DD, and not in the past."}
    create: {in: moves, id: MV-7001}
  issueCredit:
    description: Credit the customer's account for one line of a bill.
    parameters:
      lineId: {type: string, description: "The bill line, starting LN-"}
      amountPence: {type: integer, minimum: 1, description: In pence}
      reason: {type: string}
    optional: [reason]
    find:
      bill: {in: bills, where: {lines.id: $args.lineId}}
      line: {in: $bill.lines, where: {id: $args.lineId}}
    refuse:
      - {if: {$args.amountPence: {$not: {$max: $line.amountPence}}}, error: A credit cannot exceed the charge.}
    create: {in: credits, id: CR-8001}
  updateDirectDebit:
    description: Change a Direct Debit's monthly amount, its day, or both. What is left out stays as it is.
    parameters:
      mandateId: {type: string, description: "The Direct Debit's id, starting DD-"}
      amountPence: {type: integer, minimum: 500, description: "The monthly amount, in pence"}
      dayOfMonth: {type: integer, minimum: 1, maximum: 28}
    optional: [amountPence, dayOfMonth]
    find:
      account: {in: accounts, where: {directDebit.id: $args.mandateId}}
    refuse:
      - {if: {$args.amountPence: {$absent: true}, $args.dayOfMonth: {$absent: true}}, error: Give an amount or a day.}
    update: {$account.directDebit.amountPence: $args.amountPence, $account.directDebit.dayOfMonth: $args.dayOfMonth}
    returns: {directDebit: $account.directDebit}

state:
  accounts:
    - id: AC-10482
      name: Moira Tennant
      email: moira.tennant@example.com
      address: 3 Orchard Rise, Harlbury
      serviceArea: {id: AR-110, name: Harlbury}
      directDebit: {id: DD-20417, amountPence: 13400, dayOfMonth: 1}
      contracts:
        - id: CT-30115
          service: electricity
          tariff: Flexible Power
          meter:
            id: MT-40126
            lastReading: {date: 2026-09-30, source: smart, registers: [{register: single, value: 18220}]}
        - {id: CT-30116, service: broadband, tariff: Fibre 70}
    - id: AC-10957
      name: Idris Kamara
      email: idris.kamara@example.com
      address: 58 Foundry Lane, Harlbury
      serviceArea: {id: AR-110, name: Harlbury}
      directDebit: {id: DD-20863, amountPence: 7100, dayOfMonth: 15}
      contracts:
        - id: CT-30542
          service: gas
          tariff: Flexible Gas
          meter:
            id: MT-40733
            lastReading: {date: 2026-09-28, source: customer, registers: [{register: single, value: 3904}]}
  bills:
    - id: BL-50219
      accountId: AC-10482
      issued: 2026-10-01
      period: September 2026
      totalPence: 12350
      lines:
        - {id: LN-60311, item: Electricity, amountPence: 9650}
        - {id: LN-60312, item: Broadband, amountPence: 2700}
  visits:
    - {id: VS-70148, accountId: AC-10957, areaId: AR-110, trade: metering, job: Fit a smart gas meter,
       date: 2026-10-19, window: 08:00-12:00, status: booked}
  slots:
    - {id: SL-1101, areaId: AR-110, trade: metering, date: 2026-10-20, day: Tuesday, window: 08:00-12:00}
    - {id: SL-1102, areaId: AR-110, trade: broadband, date: 2026-10-21, day: Wednesday, window: 13:00-17:00}
  tariffs:
    - {id: TF-201, service: electricity, name: Flexible Power, type: variable, pencePerKwh: 26.4}
    - {id: TF-204, service: electricity, name: Power Fix 12, type: fixed, termMonths: 12, pencePerKwh: 24.9}
    - {id: TF-207, service: electricity, name: Power Fix 24, type: fixed, termMonths: 24, pencePerKwh: 24.1}
    - {id: TF-312, service: gas, name: Flexible Gas, type: variable, pencePerKwh: 6.6}
    - {id: TF-315, service: gas, name: Gas Fix 12, type: fixed, termMonths: 12, pencePerKwh: 6.2}
    - {id: TF-318, service: gas, name: Gas Fix 24, type: fixed, termMonths: 24, pencePerKwh: 5.9}
    - {id: TF-421, service: broadband, name: Fibre 70, termMonths: 12, monthlyPence: 2700, mbps: {down: 70, up: 18}}
    - {id: TF-423, service: broadband, name: Fibre 300 Saver, termMonths: 24, monthlyPence: 3100,
       mbps: {down: 300, up: 50}}
    - {id: TF-426, service: broadband, name: Fibre 300, termMonths: 12, monthlyPence: 3500, mbps: {down: 300, up: 50}}
    - {id: TF-428, service: broadband, name: Fibre 500 Saver, termMonths: 24, monthlyPence: 3700,
       mbps: {down: 500, up: 110}}
    - {id: TF-432, service: broadband, name: Fibre 900, termMonths: 12, monthlyPence: 5200, mbps: {down: 900, up: 220}}
    - {id: TF-435, service: broadband, name: Fibre 500, termMonths: 12, monthlyPence: 4200, mbps: {down: 500, up: 110}}
    - {id: TF-437, service: broadband, name: Studio 150, termMonths: 12, monthlyPence: 3300, mbps: {down: 150, up: 150}}
  moves: []
  credits: []
