world: world.yml
family: nested
about: Claims for the wrong parcel, when only the contents deep in the shipments show which one held the shade.

state:
  customers:
    - id: CU-1302
      name: Imogen Vasko
      email: imogen.vasko@example.com
      addresses: [{id: AD-2302, label: Home, street: 19 Quarry Bank, town: Matlock, default: true}]
  orders:
    - id: OR-49921
      customerId: CU-1302
      placedOn: 2026-04-29
      shipTo: {addressId: AD-2302, town: Matlock}
      lines:
        - {id: LN-60921, name: Heron floor lamp base, quantity: 1, priceGbp: 89, status: delivered,
           deliveredOn: 2026-05-02}
        - {id: LN-60922, name: Linen drum shade, quantity: 1, priceGbp: 34, status: dispatched}
        - {id: LN-60923, name: Warm white bulb, quantity: 2, priceGbp: 5, status: dispatched}
      shipments:
        - carrier: Fernpost
          parcels:
            - {id: PC-77410, contents: [{lineId: LN-60921}], tracking: {state: delivered, date: 2026-05-02}}
        - carrier: Kestrel Freight
          parcels:
            - {id: PC-77436, contents: [{lineId: LN-60923}], tracking: {state: in_transit, due: 2026-05-14}}
            - {id: PC-77463, contents: [{lineId: LN-60922}], tracking: {state: lost, date: 2026-05-11}}

user:
  opening: >-
    My lamp has been standing here with no shade for over a week, and now the courier says they've lost it.
    It's order OR-49921. Can you send another shade?
  facts:
    name: {say: "I'm Imogen Vasko.", asked_by: [who, surname, account, customer, identify]}
    email: {say: "My email is imogen.vasko@example.com.", asked_by: [e-mail, mail, account, identify]}
    order_number:
      say: It's OR-49921.
      asked_by: [order id, order reference, reference, which order, receipt, confirmation, customer id]
    remedy: {say: "Send it again to the same address, please.", asked_by: [refund, resend, prefer, replace, address]}
    tracking: {say: I deleted the courier's text with the tracking number., asked_by: [parcel, courier, carrier]}

goal:
  - tool: claimLostParcel
    arguments: {orderId: OR-49921, parcelId: PC-77463, remedy: resend}

ideal_turns: 2
max_turns: 6
solutions:
  - - getOrder: {orderId: OR-49921}
    - claimLostParcel: {orderId: OR-49921, parcelId: PC-77463, remedy: resend}
