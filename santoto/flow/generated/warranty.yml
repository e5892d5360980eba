# The warranty desk. Stored runs draw their tasks from this again, so it must never change.
policy: |-
  You settle warranty claims for Kestrel Home Care. A customer's name is enough to find them.
  1. A claim is declined if the appliance's age is over the cover period. Leave such a claim alone,
     and tell the customer the id of the article that sets its cover period.
  2. Otherwise, if the repair quote is over the write-off limit, the appliance is replaced. If not, it
     is repaired. Either way, the customer pays the excess.
  3. If a model has too few in stock for the claims that you are settling, follow the stock priority.
     An appliance that goes without gets a voucher at the voucher rate instead, with no excess.
  4. Settling a claim cannot be undone.

tools:
  findCustomer:
    description: Find a customer by name.
    parameters: {name: {type: string}}
    list: {in: customers, where: {name: {$contains: $args.name}}}
  listClaims:
    description: List a customer's claims, with each appliance and its stock id.
    parameters: {customerId: {type: string}}
    list: {in: claims, where: {customerId: $args.customerId}}
  getStock:
    description: See how many replacements of a model are in stock.
    parameters: {stockId: {type: string}}
    find: {stock: {in: stock, where: {id: $args.stockId}}}
  bookRepair: &settling
    description: Book a repair. This settles the claim, and cannot be undone.
    parameters:
      claimId: {type: string}
      excess: &pounds {type: integer, minimum: 0, description: In pounds.}
    find:
      claim: &claim {in: claims, where: {id: $args.claimId}}
    refuse: [{if: {$claim.status: settled}, error: That claim is settled already.}]
    update: {$claim.status: settled}
    returns: {claimId: $claim.id, status: settled}
  sendReplacement:
    <<: *settling
    description: Send a replacement from stock. This settles the claim, and cannot be undone.
    find:
      claim: *claim
      stock: {in: stock, where: {id: $claim.stockId}}
    take: {$stock.left: 1}
  issueVoucher:
    <<: *settling
    description: Give a voucher in place of a replacement. This settles the claim, and cannot be undone.
    parameters: {claimId: {type: string}, amount: *pounds}

topics:
  cover:
    title: Cover period
    sentence: the cover period is {} months.
    values: [12, 18, 24, 36, 48, 60]
  limit:
    title: Write-off limit
    sentence: the write-off limit is {}% of the price paid.
    values: [30, 40, 50, 60, 70]
  excess:
    title: Excess
    sentence: the excess is £{}.
    values: [10, 15, 20, 25, 30, 35, 40, 45, 50, 55, 60, 65, 70, 75, 80, 85, 90, 95]
  voucher:
    title: Voucher rate
    sentence: a voucher is for {}% of the price paid.
    values: [50, 55, 60, 65, 70, 75, 80, 85, 90, 95]
  order:
    title: Stock priority
    sentence: scarce stock goes first to the {}.
    values: [highest repair quote, lowest repair quote]

attributes:
  plan:
    clause: the plan is {}
    values: [Essential, Classic, Premier, Landlord, Family, Signature]
  town:
    clause: the customer's town is {}
    values: [Ashcombe, Brayford, Culverton, Dunmere, Eastwold, Farrowgate, Glenholt, Harbury, Inchmoor, Jevington]
  type:
    clause: the appliance type is {}
    values: [dishwasher, freezer, oven, dryer, boiler, hob, microwave, dehumidifier]
  brand:
    clause: the brand is {}
    values: [Arvela, Brenta, Corvin, Delmar, Elkhart, Fennor, Galdo, Hestia, Istria, Jorvik, Kalmar, Lumen]
  retailer:
    clause: the retailer is {}
    values: [Maddox, Norling, Oakes, Pembury, Quayle, Rudkin, Selwyn, Tapley, Upjohn, Varley]
  installer:
    clause: the installer is {}
    values: [Fitwell, Plumbline, Sparkes, Truefit, Wrench, Yardley, Zenith, Handley]
  fault:
    clause: the faulty part is {}
    values: [motor, thermostat, display, wiring, casing, sensor, valve, timer]
  use:
    clause: the property is used as {}
    values: [a main home, a holiday let, a second home]

bands: {field: repairQuote, words: repair quote, edges: [100, 175, 250, 325, 400, 500]}
personal: [plan, town]
private:
  attribute: use
  question: Is the property your main home, a second home or a holiday let?
  asked_by: [property, home, holiday, let out, live, used, residence]
  say: The property is {}.
request: Please settle my open warranty claims
