world: world.yml
family: ask
about: Only the user knows which neighbour will take the parcel, and at what number.

state:
  customers:
    - id: CU-1433
      name: Callum Reith
      email: callum.reith@example.com
      addresses: [{id: AD-2433, label: Home, street: 24 Mulberry Terrace, town: Brayford}]
  parcels:
    - id: PX-446120
      customerId: CU-1433
      sender: {name: Ridgeline Cycles, country: UK}
      status: in_transit
      sentOn: 2026-05-11
      weightKg: 0.9
      signatureRequired: false
      contents: [{id: IT-5433, name: Helmet, declaredValue: 55}]
      destination: {street: 24 Mulberry Terrace, town: Brayford, safePlaces: []}
      delivery: {depotId: DP-140, date: 2026-05-14}
      scans: [{id: SC-6433, at: 2026-05-11 17:30, event: Collected from the sender}]
    - id: PX-443078
      customerId: CU-1433
      sender: {name: Pantry Post, country: UK}
      status: in_transit
      sentOn: 2026-05-10
      weightKg: 3.2
      signatureRequired: false
      contents: [{id: IT-5436, name: Coffee beans, declaredValue: 38}]
      destination: {street: 24 Mulberry Terrace, town: Brayford, safePlaces: []}
      delivery: {depotId: DP-140, date: 2026-05-13}
      scans: [{id: SC-6436, at: 2026-05-11 22:05, event: Sorted at the national hub}]

user:
  opening: >-
    Callum Reith here. I'll be out when my order from Ridgeline Cycles comes, but one of the neighbours has offered
    to take it in. Can you set that up?
  facts:
    neighbour:
      say: She's Philippa Oyelaran, at number 37 in my street.
      asked_by: [neighbor, name, house, number, who, address, door, live]
    name: {say: My name is Callum Reith., asked_by: [who, customer, account, surname, recipient]}
    email: {say: My email is callum.reith@example.com., asked_by: [e-mail, mail, contact, account]}
    tracking:
      say: I don't have the tracking number.
      asked_by: [reference, parcel number, parcel id, order number, consignment]
    order: {say: Just the helmet from Ridgeline Cycles., asked_by: [which parcel, sender, item, both]}

goal:
  - tool: updateDeliveryPreference
    arguments:
      parcelId: PX-446120
      preference: neighbour
      neighbour:
        name: {$one_of: [{$text: Philippa Oyelaran}, {$text: P Oyelaran}, {$text: Ms Oyelaran}, {$text: Oyelaran}]}
        houseNumber: 37
look_ups:
  - {tool: getParcel, arguments: {parcelId: PX-446120}}

ideal_turns: 5
max_turns: 9
solutions:
  - - findCustomers: {name: Callum Reith}
    - listParcels: {customerId: CU-1433}
    - getParcel: {parcelId: PX-446120}
    - say: What are your neighbour's name and house number?
    - updateDeliveryPreference:
        parcelId: PX-446120
        preference: neighbour
        neighbour: {name: Philippa Oyelaran, houseNumber: 37}
