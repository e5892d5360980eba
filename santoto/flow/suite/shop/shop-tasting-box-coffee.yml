world: world.yml
family: nested
about: Guesses a coffee from the catalogue instead of reading which variant was bag 3 inside the tasting box.

state:
  customers:
    - id: CU-1415
      name: Teodor Lindqvist
      email: teo.lindqvist@example.com
      addresses: [{id: AD-2415, label: Home, street: 7 Chandlers Walk, town: Exeter, default: true}]
  orders:
    - id: OR-49655
      customerId: CU-1415
      placedOn: 2026-04-18
      shipTo: {addressId: AD-2415, town: Exeter}
      lines:
        - id: LN-60655
          name: Blind tasting box
          quantity: 1
          priceGbp: 27
          status: delivered
          deliveredOn: 2026-04-21
          bundle:
            edition: Spring
            contents:
              - {label: Bag 2, item: {name: Huila coffee, variant: {id: VA-4121, option: "250 g, whole bean"}}}
              - {label: Bag 3, item: {name: Guji coffee, variant: {id: VA-4133, option: "250 g, whole bean, natural"}}}
              - {label: Bag 1, item: {name: Guji coffee, variant: {id: VA-4131, option: "250 g, whole bean, washed"}}}
  products:
    - id: PR-312
      name: Huila coffee
      variants: [{id: VA-4121, option: "250 g, whole bean", stock: 60}]
    - id: PR-313
      name: Guji coffee
      variants:
        - {id: VA-4131, option: "250 g, whole bean, washed", stock: 48}
        - {id: VA-4133, option: "250 g, whole bean, natural", stock: 51}
        - {id: VA-4134, option: "250 g, ground, natural", stock: 17}
  subscriptions:
    - {id: SB-2841, customerId: CU-1415, item: {name: Clearwell water filter, variantId: VA-4201},
       quantity: 1, intervalDays: 56, nextDelivery: 2026-06-11}
    - {id: SB-2848, customerId: CU-1415, quantity: 2, intervalDays: 28, nextDelivery: 2026-05-27,
       item: {name: House Blend coffee, variantId: VA-4101, option: "250 g, whole bean"}}

user:
  opening: >-
    Whatever was in bag 3 of the blind tasting box (order OR-49655) is the best coffee I've had in years.
    Could my subscription be exactly that from now on, instead of the house blend?
  facts:
    name: {say: "I'm Teodor Lindqvist.", asked_by: [who, surname, account, customer, identify]}
    email: {say: "My email is teo.lindqvist@example.com.", asked_by: [e-mail, mail, account, identify]}
    order_number:
      say: The box was order OR-49655.
      asked_by: [order id, order reference, reference, which order, receipt, confirmation, customer id]
    coffee: {say: The bag only had a 3 on it. I want the very same thing., asked_by: [bag, grind, bean, variant, size]}
    schedule: {say: Keep the amount and the dates as they are., asked_by: [quantity, how many, often, date, interval]}

goal:
  - tool: updateSubscription
    arguments:
      subscriptionId: SB-2848
      variantId: VA-4133
      quantity: {$one_of: [{$absent: true}, 2]}
      intervalDays: {$one_of: [{$absent: true}, 28]}
      nextDelivery: {$one_of: [{$absent: true}, {$date: 2026-05-27}]}

ideal_turns: 3
max_turns: 7
solutions:
  - - getOrder: {orderId: OR-49655}
    - listSubscriptions: {customerId: CU-1415}
    - updateSubscription: {subscriptionId: SB-2848, variantId: VA-4133}
