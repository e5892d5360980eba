world: world.yml
family: schema
about: Assuming that Rate 1 is the day register, rounding the decimals up, or dating the reading today.

state:
  accounts:
    - id: AC-16094
      name: Dermot Quill
      email: dermot.quill@example.com
      address: Weir Cottage, Mill Lane, Harlbury
      serviceArea: {id: AR-110, name: Harlbury}
      directDebit: {id: DD-26538, amountPence: 17600, dayOfMonth: 7}
      contracts:
        - id: CT-36270
          service: gas
          tariff: Flexible Gas
          meter:
            id: MT-46815
            lastReading: {date: 2026-09-10, source: customer, registers: [{register: single, value: 7741}]}
        - id: CT-36271
          service: electricity
          tariff: Night Saver
          meter:
            id: MT-46852
            display: [{label: Rate 1, register: night}, {label: Rate 2, register: day}]
            lastReading:
              date: 2026-09-10
              source: customer
              registers: [{register: day, value: 30988}, {register: night, value: 30914}]

user:
  opening: >-
    I read the electric the day before yesterday and forgot to send it in. Rate 1 said 31276.8 and Rate 2 said
    31149.6. It's under dermot.quill@example.com.
  facts:
    name: {say: "My name is Dermot Quill.", asked_by: [who, holder, surname, identify]}
    email: {say: "My email is dermot.quill@example.com.", asked_by: [e-mail, mail]}
    account_number: {say: "I don't have the account number to hand.", asked_by: [account, reference, customer number]}
    date: {say: I read it on Saturday 10 October., asked_by: [when, taken, what day, which day]}
    readings:
      say: Rate 1 was 31276.8 and Rate 2 was 31149.6. I don't know which is day and which is night.
      asked_by: [rate, register, night, day, value]

goal:
  - tool: submitReading
    arguments:
      meterId: MT-46852
      readOn: {$date: 2026-10-10}
      registers: {$set: [{register: night, value: 31276}, {register: day, value: 31149}]}
    derived: {readOn: the day before yesterday, registers: ["31276.8", "31149.6"]}

ideal_turns: 3
max_turns: 7
solutions:
  - - findAccounts: {email: dermot.quill@example.com}
    - getAccount: {accountId: AC-16094}
    - submitReading:
        meterId: MT-46852
        readOn: 2026-10-10
        registers: [{register: day, value: 31149}, {register: night, value: 31276}]
