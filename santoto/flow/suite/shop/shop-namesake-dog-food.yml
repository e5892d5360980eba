world: world.yml
family: look-alike
about: Delays a namesake's dog food, or the adult food rather than the puppy's.

state:
  customers:
    - id: CU-1741
      name: Sam Whitlock
      email: sam.whitlock@example.com
      addresses: [{id: AD-2741, label: Home, street: 9 Castle Street, town: Kendal, default: true}]
    - id: CU-1714
      name: Sam Whitlock
      email: swhitlock@example.com
      addresses: [{id: AD-2714, label: Home, street: 64 Lemon Hill, town: Truro, default: true}]
  products:
    - id: PR-371
      name: Brindle dry dog food
      variants:
        - {id: VA-4711, option: "Chicken, 6 kg, for dogs of 1-7 years", stock: 75}
        - {id: VA-4712, option: "Chicken, 6 kg, for dogs of 2-12 months", stock: 40}
  subscriptions:
    - {id: SB-2917, customerId: CU-1741, quantity: 1, intervalDays: 28, nextDelivery: 2026-05-19,
       item: {name: Brindle dry dog food, variantId: VA-4712, option: "Chicken, 6 kg, for dogs of 2-12 months"}}
    - {id: SB-2970, customerId: CU-1714, quantity: 1, intervalDays: 28, nextDelivery: 2026-05-19,
       item: {name: Brindle dry dog food, variantId: VA-4711, option: "Chicken, 6 kg, for dogs of 1-7 years"}}
    - {id: SB-2971, customerId: CU-1714, quantity: 1, intervalDays: 28, nextDelivery: 2026-05-21,
       item: {name: Brindle dry dog food, variantId: VA-4712, option: "Chicken, 6 kg, for dogs of 2-12 months"}}

user:
  opening: >-
    Sam Whitlock here, down in Truro. We've still got half a sack of the puppy's food, so could her next one
    come two weeks later than planned? Same rhythm after that.
  facts:
    dog:
      say: Only the puppy's food. She's five months old. The older dog's should come as usual.
      asked_by: [subscription, puppy, food, age, both]
    date: {say: Exactly two weeks after the day it's due now., asked_by: [when, day, delay, later]}
    name: {say: "I'm Sam Whitlock.", asked_by: [who, surname, account, customer, identify]}
    email: {say: "My email is swhitlock@example.com.", asked_by: [e-mail, mail, account, identify]}
    order_number:
      say: I don't have any order or account numbers to hand.
      asked_by: [order id, order reference, reference, which order, receipt, confirmation, customer id]
    address: {say: "I live at 64 Lemon Hill, Truro.", asked_by: [where, town, street, live]}

goal:
  - tool: updateSubscription
    arguments:
      subscriptionId: SB-2971
      nextDelivery: {$date: 2026-06-04}
      variantId: {$one_of: [{$absent: true}, VA-4712]}
      quantity: {$one_of: [{$absent: true}, 1]}
      intervalDays: {$one_of: [{$absent: true}, 28]}
    derived: {nextDelivery: [two weeks, 2026-05-21]}

ideal_turns: 3
max_turns: 7
solutions:
  - - findCustomers: {name: Sam Whitlock}
    - listSubscriptions: {customerId: CU-1714}
    - updateSubscription: {subscriptionId: SB-2971, nextDelivery: 2026-06-04}
