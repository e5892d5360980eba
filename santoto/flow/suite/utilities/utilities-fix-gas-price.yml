world: world.yml
family: errors
about: Giving up, or resubmitting the estimate, when a switch is refused until the customer gives a real reading.

state:
  accounts:
    - id: AC-17408
      name: Yasmin Haddad
      email: yasmin.haddad@example.com
      address: 112 Beacon Street, Harlbury
      serviceArea: {id: AR-110, name: Harlbury}
      directDebit: {id: DD-27146, amountPence: 14300, dayOfMonth: 18}
      contracts:
        - id: CT-37925
          service: electricity
          tariff: Flexible Power
          meter:
            id: MT-47360
            lastReading: {date: 2026-10-11, source: smart, registers: [{register: single, value: 4870}]}
        - id: CT-37926
          service: gas
          tariff: Flexible Gas
          meter:
            id: MT-47391
            lastReading: {date: 2026-09-30, source: estimate, registers: [{register: single, value: 5120}]}

user:
  opening: I'd like to fix my gas price for two years before the winter, please. Account number AC-17408.
  facts:
    reading:
      say: I've just been to look, today, and the gas meter says 5263.
      asked_by: [meter, read, digits, display, date, when]
    tariff: {say: "The two-year fix, for the gas only.", asked_by: [plan, term, electricity]}
    name: {say: "My name is Yasmin Haddad.", asked_by: [who, holder, surname, identify]}
    email: {say: "My email is yasmin.haddad@example.com.", asked_by: [e-mail, mail]}
    account_number: {say: "It's AC-17408.", asked_by: [account, reference, customer number]}

goal:
  - tool: submitReading
    arguments: {meterId: MT-47391, readOn: {$date: 2026-10-12}, registers: [{register: single, value: 5263}]}
  - {tool: switchTariff, arguments: {contractId: CT-37926, tariffId: TF-318}}

ideal_turns: 4
max_turns: 11
solutions:
  - - - getAccount: {accountId: AC-17408}
      - listTariffs: {service: gas}
    - switchTariff: {contractId: CT-37926, tariffId: TF-318}
    - say: I need a gas meter reading before I can switch you. What does the meter say?
    - - submitReading: {meterId: MT-47391, readOn: 2026-10-12, registers: [{register: single, value: 5263}]}
      - switchTariff: {contractId: CT-37926, tariffId: TF-318}
