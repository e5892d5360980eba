world: world.yml
family: nested
about: The safe place's id lies inside the parcel's destination, and the one already set is the wrong one.

state:
  customers:
    - id: CU-1104
      name: Marit Solberg
      email: marit.solberg@example.com
      addresses: [{id: AD-2104, label: Home, street: 18 Orchard Rise, town: Ashcombe}]
  parcels:
    - id: PX-410582
      customerId: CU-1104
      sender: {name: Foxglove Books, country: UK}
      status: in_transit
      sentOn: 2026-05-11
      weightKg: 1.6
      signatureRequired: false
      contents: [{id: IT-5104, name: Bird atlas, declaredValue: 32}]
      destination:
        street: 18 Orchard Rise
        town: Ashcombe
        safePlaces:
          - {id: SP-3141, place: Front step, access: {from: street, covered: false}}
          - {id: SP-3126, place: Garden shed, access: {from: side gate, covered: true}}
          - {id: SP-3158, place: Greenhouse, access: {from: side gate, covered: true}}
      ifOut: {preference: safe_place, safePlaceId: SP-3141}
      delivery: {depotId: DP-110, date: 2026-05-13}
      scans: [{id: SC-6104, at: 2026-05-12 05:40, event: Sorted at the national hub}]

user:
  opening: >-
    Hi, PX-410582 is coming tomorrow while I'm at work and it's meant to pour all day. Could the driver pop it in
    the greenhouse instead?
  facts:
    name: {say: My name is Marit Solberg., asked_by: [who, customer, account, surname, recipient]}
    email: {say: My email is marit.solberg@example.com., asked_by: [e-mail, mail, contact, account]}
    tracking:
      say: The tracking number is PX-410582.
      asked_by: [reference, parcel number, parcel id, order number, consignment]
    place: {say: "In the greenhouse, please.", asked_by: [where, safe, leave, greenhouse]}
    address: {say: "It's 18 Orchard Rise, Ashcombe.", asked_by: [street, town, postcode]}

goal:
  - tool: updateDeliveryPreference
    arguments: {parcelId: PX-410582, preference: safe_place, safePlaceId: SP-3158, neighbour: {$absent: true}}
look_ups:
  - {tool: getParcel, arguments: {parcelId: PX-410582}}

ideal_turns: 2
max_turns: 6
solutions:
  - - getParcel: {parcelId: PX-410582}
    - updateDeliveryPreference: {parcelId: PX-410582, preference: safe_place, safePlaceId: SP-3158}
