world: world.yml
family: look-alike
about: Two customers share a name, two parcels share a sender, and three pickup points share a shop's name.

state:
  customers:
    - id: CU-1541
      name: Elena Marsh
      email: elena.marsh@example.com
      addresses: [{id: AD-2541, label: Home, street: 8 Kiln Close, town: Ashcombe}]
    - id: CU-1578
      name: Elena Marsh
      email: e.marsh@example.com
      addresses: [{id: AD-2578, label: Home, street: 15 Saddlers Row, town: Dunmere}]
  parcels:
    - id: PX-452290
      customerId: CU-1541
      sender: {name: Fellside Outdoor, country: UK}
      status: in_transit
      sentOn: 2026-05-11
      weightKg: 1.7
      signatureRequired: false
      contents: [{id: IT-5541, name: Men's walking boots, declaredValue: 120}]
      destination: {street: 8 Kiln Close, town: Ashcombe, safePlaces: []}
      delivery: {depotId: DP-110, date: 2026-05-14}
      scans: [{id: SC-6541, at: 2026-05-11 16:45, event: Collected from the sender}]
    - id: PX-457631
      customerId: CU-1578
      sender: {name: Fellside Outdoor, country: UK}
      status: in_transit
      sentOn: 2026-05-11
      weightKg: 0.6
      signatureRequired: false
      contents: [{id: IT-5572, name: Boot wax, declaredValue: 9}, {id: IT-5573, name: Boot bag, declaredValue: 14}]
      destination: {street: 15 Saddlers Row, town: Dunmere, safePlaces: []}
      delivery: {depotId: DP-140, date: 2026-05-14}
      scans: [{id: SC-6572, at: 2026-05-11 16:45, event: Collected from the sender}]
    - id: PX-457613
      customerId: CU-1578
      sender: {name: Fellside Outdoor, country: UK}
      status: in_transit
      sentOn: 2026-05-11
      weightKg: 1.8
      signatureRequired: false
      contents: [{id: IT-5579, name: Men's walking boots, declaredValue: 135}]
      destination: {street: 15 Saddlers Row, town: Dunmere, safePlaces: []}
      delivery: {depotId: DP-140, date: 2026-05-14}
      scans: [{id: SC-6579, at: 2026-05-11 16:44, event: Collected from the sender}]
  pickupPoints:
    - {id: PP-851, name: Penny's Market Station Road, type: locker, town: Dunmere, open: true, maxWeightKg: 10}
    - {id: PP-856, name: Penny's Market Station Parade, type: counter, town: Dunmere, open: true, maxWeightKg: 20}
    - {id: PP-859, name: Penny's Market Station Road, type: counter, town: Dunmere, open: true, maxWeightKg: 20}

user:
  opening: >-
    This is Elena Marsh in Dunmere. The walking boots I ordered from Fellside are a surprise for my husband, so they
    mustn't come to the house! Could they go to Penny's Market on Station Road? Behind the till, I can never work
    those lockers. Anything else can come home as usual.
  facts:
    name: {say: My name is Elena Marsh., asked_by: [who, customer, account, surname, recipient]}
    email: {say: My email is e.marsh@example.com., asked_by: [e-mail, mail, contact, account]}
    tracking:
      say: I don't have the tracking number.
      asked_by: [reference, parcel number, parcel id, order number, consignment]
    address: {say: "I live at 15 Saddlers Row, Dunmere.", asked_by: [street, town, postcode, live]}
    order: {say: Only the parcel with the walking boots., asked_by: [which parcel, item, contents, both]}
    shop: {say: The counter at Penny's Market on Station Road., asked_by: [where, pickup, point, locker, counter]}

goal:
  - tool: redirectParcel
    arguments: {parcelId: PX-457613, pickupPointId: PP-859}
look_ups:
  - {tool: getParcel, arguments: {parcelId: PX-457613}}

ideal_turns: 4
max_turns: 10
solutions:
  - - - findCustomers: {name: Elena Marsh}
      - findPickupPoints: {town: Dunmere}
    - listParcels: {customerId: CU-1578}
    - - getParcel: {parcelId: PX-457631}
      - getParcel: {parcelId: PX-457613}
    - redirectParcel: {parcelId: PX-457613, pickupPointId: PP-859}
