world: world.yml
family: chained
about: The user's tracking number was replaced, and the new one leads to another depot with its own slots.

state:
  customers:
    - id: CU-1320
      name: Noor Haddad
      email: noor.haddad@example.com
      addresses: [{id: AD-2320, label: Home, street: 40 Heron Way, town: Culverton}]
  parcels:
    - id: PX-438851
      customerId: CU-1320
      sender: {name: Lumen & Loft, country: UK}
      status: in_transit
      sentOn: 2026-05-11
      weightKg: 5.5
      signatureRequired: true
      contents: [{id: IT-5320, name: Floor lamp, declaredValue: 110}]
      destination: {street: 40 Heron Way, town: Culverton, safePlaces: []}
      delivery: {depotId: DP-235, date: 2026-05-13}
      scans: [{id: SC-6327, at: 2026-05-11 21:15, event: New label applied and rerouted}]
    - id: PX-430417
      customerId: CU-1320
      sender: {name: Lumen & Loft, country: UK}
      status: closed
      sentOn: 2026-05-07
      weightKg: 5.5
      signatureRequired: true
      contents: [{id: IT-5320, name: Floor lamp, declaredValue: 110}]
      destination: {street: 40 Heron Way, town: Culverton, safePlaces: []}
      delivery: {depotId: DP-140, date: 2026-05-11}
      scans:
        - {id: SC-6320, at: 2026-05-08 06:10, event: Arrived at Brayford depot}
        - {id: SC-6323, at: 2026-05-11 21:10, event: Label unreadable and replaced, continuesAs: PX-438851}
  depots:
    - {id: DP-235, name: Culverton}
  slots:
    - {id: SL-7322, depotId: DP-235, day: Thursday, date: 2026-05-14, window: 12:00-17:00, places: 4}
    - {id: SL-7335, depotId: DP-235, day: Friday, date: 2026-05-15, window: 08:00-12:00, places: 2}
    - {id: SL-7348, depotId: DP-235, day: Friday, date: 2026-05-15, window: 12:00-17:00, places: 5}

user:
  opening: >-
    My lamp, PX-430417, never showed up yesterday and the tracking page has gone blank. The only time I'm home this
    week is Friday afternoon, so can you get it to me then?
  facts:
    name: {say: My name is Noor Haddad., asked_by: [who, customer, account, surname, recipient]}
    email: {say: My email is noor.haddad@example.com., asked_by: [e-mail, mail, contact, account]}
    tracking:
      say: The only number I have is PX-430417.
      asked_by: [reference, parcel number, parcel id, order number, consignment]
    time: {say: "Friday 15 May, any time from noon.", asked_by: [when, day, date, slot, window]}
    address: {say: "It's 40 Heron Way, Culverton.", asked_by: [where, street, town, postcode]}

goal:
  - tool: rescheduleDelivery
    arguments: {parcelId: PX-438851, slotId: SL-7348}
look_ups:
  - {tool: getParcel, arguments: {parcelId: PX-438851}}

ideal_turns: 4
max_turns: 8
solutions:
  - - getParcel: {parcelId: PX-430417}
    - getParcel: {parcelId: PX-438851}
    - listDeliverySlots: {depotId: DP-235, date: 2026-05-15}
    - rescheduleDelivery: {parcelId: PX-438851, slotId: SL-7348}
