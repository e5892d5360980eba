world: world.yml
family: paths
about: Sends both remedies, or the wrong size, when either a spare beaker or an exchange would do.

state:
  customers:
    - id: CU-1962
      name: Anselm Brightwater
      email: anselm.b@example.com
      addresses: [{id: AD-2962, label: Home, street: 30 Sandgate, town: Whitby, default: true}]
  orders:
    - id: OR-50047
      customerId: CU-1962
      placedOn: 2026-05-07
      shipTo: {addressId: AD-2962, town: Whitby}
      lines:
        - {id: LN-61047, name: Morrow cafetiere, option: 8 cup, productId: PR-384, variantId: VA-4843, quantity: 1,
           priceGbp: 32, status: delivered, deliveredOn: 2026-05-12, unit: {buildRevision: B}}
  products:
    - id: PR-384
      name: Morrow cafetiere
      variants: [{id: VA-4841, option: 3 cup, stock: 19}, {id: VA-4843, option: 8 cup, stock: 11}]
  parts:
    - {id: SP-5841, productId: PR-384, name: "Glass beaker, 3 cup", fitsRevisions: [A, B], priceGbp: 8, stock: 30}
    - {id: SP-5843, productId: PR-384, name: "Glass beaker, 8 cup", fitsRevisions: [A, B], priceGbp: 11, stock: 24}
    - {id: SP-5846, productId: PR-384, name: "Mesh filter, 8 cup", fitsRevisions: [A, B], priceGbp: 4, stock: 50}

user:
  opening: >-
    The cafetiere in order OR-50047 came yesterday with a crack right down the glass. Send me a new glass or swap
    the whole thing, I really don't mind which. I just want one that works.
  facts:
    name: {say: "I'm Anselm Brightwater.", asked_by: [who, surname, account, customer, identify]}
    email: {say: "My email is anselm.b@example.com.", asked_by: [e-mail, mail, account, identify]}
    order_number:
      say: It's OR-50047.
      asked_by: [order id, order reference, reference, which order, receipt, confirmation, customer id]
    remedy: {say: "Either is fine, you choose. I don't want a refund.", asked_by: [prefer, exchange, spare, refund]}
    size: {say: The same size as I ordered., asked_by: [cup, variant, model]}
    address: {say: "To my home in Whitby, like the order.", asked_by: [where, deliver, ship]}

goal:
  - either:
      - tool: createExchange
        arguments: {orderId: OR-50047, lineId: LN-61047, newVariantId: VA-4843}
      - tool: orderSparePart
        arguments: {customerId: CU-1962, partId: SP-5843, quantity: 1, addressId: AD-2962}

ideal_turns: 3
max_turns: 8
solutions:
  - - getOrder: {orderId: OR-50047}
    - findProducts: {productId: PR-384}
    - createExchange: {orderId: OR-50047, lineId: LN-61047, newVariantId: VA-4843}
  - - getOrder: {orderId: OR-50047}
    - - listSpareParts: {productId: PR-384}
      - findCustomers: {customerId: CU-1962}
    - orderSparePart: {customerId: CU-1962, partId: SP-5843, quantity: 1, addressId: AD-2962}
