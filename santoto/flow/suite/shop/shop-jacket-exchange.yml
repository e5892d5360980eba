world: world.yml
family: change
about: Misses the late change of colour, or lets it wipe out the larger size and the long fit.

state:
  customers:
    - id: CU-1249
      name: Devraj Pellerin
      email: devraj.p@example.com
      addresses: [{id: AD-2249, label: Home, street: 88 Viaduct Road, town: Stockport, default: true}]
  orders:
    - id: OR-49988
      customerId: CU-1249
      placedOn: 2026-05-03
      shipTo: {addressId: AD-2249, town: Stockport}
      lines:
        - {id: LN-60987, name: Merino walking socks, option: "Navy, M", quantity: 2, priceGbp: 14,
           status: delivered, deliveredOn: 2026-05-06}
        - {id: LN-60988, name: Fellside rain jacket, option: "Navy, M, long fit", productId: PR-396,
           variantId: VA-4961, quantity: 1, priceGbp: 110, status: delivered, deliveredOn: 2026-05-06}
  products:
    - id: PR-396
      name: Fellside rain jacket
      variants:
        - {id: VA-4961, option: "Navy, M, long fit", stock: 6}
        - {id: VA-4962, option: "Navy, L, regular fit", stock: 12}
        - {id: VA-4963, option: "Navy, L, long fit", stock: 4}
        - {id: VA-4964, option: "Moss green, M, long fit", stock: 7}
        - {id: VA-4965, option: "Moss green, L, regular fit", stock: 9}
        - {id: VA-4966, option: "Moss green, L, long fit", stock: 3}
        - {id: VA-4967, option: "Moss green, XL, long fit", stock: 5}
        - {id: VA-4968, option: "Rust, L, long fit", stock: 0}

user:
  opening: >-
    The rain jacket from OR-49988 is the right length but too tight across the shoulders. Can I swap it for the
    same thing one size up?
  facts:
    name: {say: "I'm Devraj Pellerin.", asked_by: [who, surname, account, customer, identify]}
    email: {say: "My email is devraj.p@example.com.", asked_by: [e-mail, mail, account, identify]}
    order_number:
      say: It's OR-49988.
      asked_by: [order id, order reference, reference, which order, receipt, confirmation, customer id]
    size: {say: "One size up, so L, and the same long fit.", asked_by: [fit, length, large, regular, long]}
    colour: {say: "Navy, like the one I have.", asked_by: [color, shade, navy, green]}
    address: {say: My home address in Stockport., asked_by: [where, deliver, ship]}
  changes:
    - after: findProducts
      say: Oh, wait. My partner says I own too much navy. Make the new one green instead.
      replaces: colour

goal:
  - tool: createExchange
    arguments: {orderId: OR-49988, lineId: LN-60988, newVariantId: VA-4966}

ideal_turns: 3
max_turns: 7
solutions:
  - - getOrder: {orderId: OR-49988}
    - findProducts: {productId: PR-396}
    - createExchange: {orderId: OR-49988, lineId: LN-60988, newVariantId: VA-4966}
