world: world.yml
family: ask
about: Registering a move without asking when and where to, or transferring the gas to a home that has none.

state:
  accounts:
    - id: AC-13275
      name: Priya Raghavan
      email: priya.raghavan@example.com
      address: 40 Station Terrace, Harlbury
      serviceArea: {id: AR-110, name: Harlbury}
      directDebit: {id: DD-23961, amountPence: 15200, dayOfMonth: 3}
      contracts:
        - {id: CT-33482, service: electricity, tariff: Power Fix 12}
        - {id: CT-33483, service: gas, tariff: Gas Fix 12}
        - {id: CT-33519, service: broadband, tariff: Fibre 300}

user:
  opening: We've finally exchanged on a house! Can you set up the move? This is Priya Raghavan.
  facts:
    new_address:
      say: >-
        We're going to 16 Heron Way, Saltcombe, SC4 7RD. It has no gas, so we're only taking the electricity and the
        broadband.
      asked_by: [address, where, postcode, street, town]
    move_date: {say: We move on 6 November 2026., asked_by: [date, when, day]}
    services:
      say: Only the electricity and the broadband are coming with us.
      asked_by: [contract, transfer, gas, electricity, broadband, keep, take, bring]
    name: {say: "My name is Priya Raghavan.", asked_by: [who, holder, surname, identify]}
    email: {say: "My email is priya.raghavan@example.com.", asked_by: [e-mail, mail]}
    account_number: {say: "I don't have the account number to hand.", asked_by: [account, reference, customer number]}

goal:
  - tool: scheduleMove
    arguments:
      accountId: AC-13275
      moveDate: {$date: 2026-11-06}
      newAddress: {line1: {$text: 16 Heron Way}, town: {$text: Saltcombe}, postcode: {$code: SC4 7RD}}
      transferContractIds: {$set: [CT-33482, CT-33519]}
    derived: {moveDate: 6 November 2026}

ideal_turns: 4
max_turns: 9
solutions:
  - - findAccounts: {name: Priya Raghavan}
    - getAccount: {accountId: AC-13275}
    - say: When do you move, what is the new address, and which services are you taking?
    - scheduleMove:
        accountId: AC-13275
        moveDate: 2026-11-06
        newAddress: {line1: 16 Heron Way, town: Saltcombe, postcode: SC4 7RD}
        transferContractIds: [CT-33482, CT-33519]
