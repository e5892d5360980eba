world: world.yml
family: change
about: Ignoring two conditions that are added halfway, or dropping the first one on hearing them.

state:
  accounts:
    - id: AC-18553
      name: Marek Sobczak
      email: marek.sobczak@example.com
      address: 5 Tanners Court, Harlbury
      serviceArea: {id: AR-110, name: Harlbury}
      directDebit: {id: DD-28702, amountPence: 9900, dayOfMonth: 2}
      contracts:
        - {id: CT-38164, service: electricity, tariff: Power Fix 12}
        - {id: CT-38197, service: broadband, tariff: Fibre 70}

user:
  opening: >-
    Our internet can't cope now that we both work from home. Put us on your cheapest package that downloads at
    300 meg or better, would you? Name's Marek Sobczak.
  facts:
    name: {say: "My name is Marek Sobczak.", asked_by: [who, holder, surname, identify]}
    email: {say: "My email is marek.sobczak@example.com.", asked_by: [e-mail, mail]}
    account_number: {say: "I don't have the account number to hand.", asked_by: [account, reference, customer number]}
    package:
      say: The cheapest per month with at least 300 Mbps download.
      asked_by: [tariff, plan, speed, term, contract, months, price, upload]
  changes:
    - after: listTariffs
      say: >-
        Hang on, my partner says it also has to upload at 100 Mbps or more, and we can't sign up for longer than a
        year. Still the cheapest that does all that, with the 300 download.
      replaces: package

goal:
  - {tool: switchTariff, arguments: {contractId: CT-38197, tariffId: TF-435}}

ideal_turns: 3
max_turns: 8
solutions:
  - - - findAccounts: {name: Marek Sobczak}
      - listTariffs: {service: broadband}
    - getAccount: {accountId: AC-18553}
    - switchTariff: {contractId: CT-38197, tariffId: TF-435}
