world: world.yml
family: chained
about: Orders the seal for the revision first shipped, though the blender was since swapped for a later build.

state:
  customers:
    - id: CU-1527
      name: Farida Oyelaran
      email: f.oyelaran@example.com
      addresses:
        - {id: AD-2526, label: Old flat, street: 41 Mill Lane, town: Derby, default: false}
        - {id: AD-2527, label: Home, street: 12 Orchard Rise, town: Belper, default: true}
  orders:
    - id: OR-47310
      customerId: CU-1527
      placedOn: 2026-02-06
      shipTo: {addressId: AD-2527, town: Belper}
      lines:
        - {id: LN-58310, name: Cotton tea towel, quantity: 4, priceGbp: 6, status: delivered, deliveredOn: 2026-02-09}
    - id: OR-43086
      customerId: CU-1527
      placedOn: 2025-09-02
      shipTo: {addressId: AD-2526, town: Derby}
      lines:
        - id: LN-54086
          name: Whirl 900 blender
          productId: PR-352
          variantId: VA-4521
          quantity: 1
          priceGbp: 119
          status: delivered
          deliveredOn: 2025-09-05
          unit: {serial: W9A20417, buildRevision: A}
          serviceHistory:
            - date: 2025-11-18
              event: Motor fault. Whole blender taken back and replaced under warranty.
              replacementUnit: {serial: W9C55102, buildRevision: C}
  products:
    - {id: PR-352, name: Whirl 900 blender, variants: [{id: VA-4521, option: Steel, stock: 14}]}
  parts:
    - {id: SP-5520, productId: PR-352, name: Blade base seal, fitsRevisions: [A, B], priceGbp: 3.5, stock: 80}
    - {id: SP-5524, productId: PR-352, name: Lid seal, fitsRevisions: [A, B, C, D], priceGbp: 3, stock: 44}
    - {id: SP-5527, productId: PR-352, name: Blade base seal, fitsRevisions: [C], priceGbp: 3.5, stock: 26}
    - {id: SP-5529, productId: PR-352, name: Blade base seal, fitsRevisions: [D], priceGbp: 3.5, stock: 92}

user:
  opening: >-
    My blender leaks from the bottom of the jug. The rubber ring under the blades has split. Can you send me
    one new ring? My account is f.oyelaran@example.com.
  facts:
    name: {say: "I'm Farida Oyelaran.", asked_by: [who, surname, account, customer, identify]}
    email: {say: "My email is f.oyelaran@example.com.", asked_by: [e-mail, mail, account, identify]}
    order_number:
      say: I don't have any order or account numbers to hand.
      asked_by: [order id, order reference, reference, which order, receipt, confirmation, customer id]
    blender:
      say: It's the Whirl one that you sent in November when the first one died. The label has worn off.
      asked_by: [model, serial, revision, build, unit, label, replacement]
    address: {say: "To my home in Belper, please.", asked_by: [where, deliver, ship]}
    quantity: {say: Just the one ring., asked_by: [how many]}

goal:
  - tool: orderSparePart
    arguments: {customerId: CU-1527, partId: SP-5527, quantity: 1, addressId: AD-2527}

ideal_turns: 5
max_turns: 9
solutions:
  - - findCustomers: {email: f.oyelaran@example.com}
    - listOrders: {customerId: CU-1527}
    - getOrder: {orderId: OR-43086}
    - listSpareParts: {productId: PR-352}
    - orderSparePart: {customerId: CU-1527, partId: SP-5527, quantity: 1, addressId: AD-2527}
