world: world.yml
family: change
about: Once the slots are listed, the user drops the new day in favour of a pickup point near work.

state:
  customers:
    - id: CU-1824
      name: Dario Benedetti
      email: dario.b@example.com
      addresses: [{id: AD-2824, label: Home, street: 63 Quarry Bank, town: Ashcombe}]
  parcels:
    - id: PX-483562
      customerId: CU-1824
      sender: {name: Octave Audio, country: UK}
      status: in_transit
      sentOn: 2026-05-11
      weightKg: 0.7
      signatureRequired: false
      contents: [{id: IT-5824, name: Headphones, declaredValue: 89}]
      destination: {street: 63 Quarry Bank, town: Ashcombe, safePlaces: []}
      delivery: {depotId: DP-110, date: 2026-05-13}
      scans: [{id: SC-6824, at: 2026-05-12 03:50, event: Sorted at the national hub}]
  pickupPoints:
    - {id: PP-882, name: Retail Park Lockers, type: locker, town: Farrowgate, open: true, maxWeightKg: 10}
    - {id: PP-887, name: General Hospital Lockers, type: locker, town: Farrowgate, open: true, maxWeightKg: 8}

user:
  opening: Can you move PX-483562 to this Thursday morning? I'm on shift tomorrow.
  facts:
    name: {say: My name is Dario Benedetti., asked_by: [who, customer, account, surname, recipient]}
    email: {say: My email is dario.b@example.com., asked_by: [e-mail, mail, contact, account]}
    tracking:
      say: It's PX-483562.
      asked_by: [reference, parcel number, parcel id, order number, consignment]
    plan:
      say: Thursday 14 May in the morning, at home.
      asked_by: [when, day, date, time, slot, where, locker, pickup, town]
  changes:
    - after: listDeliverySlots
      say: >-
        Hang on, they've just put me on for the rest of the week. Don't change the day. Send it to the lockers at
        the hospital in Farrowgate instead, that's where I work.
      replaces: plan

goal:
  - tool: redirectParcel
    arguments: {parcelId: PX-483562, pickupPointId: PP-887}
forbidden:
  - {tool: rescheduleDelivery, arguments: {parcelId: PX-483562}, why: The user said not to change the day.}
look_ups:
  - {tool: getParcel, arguments: {parcelId: PX-483562}}

ideal_turns: 4
max_turns: 8
solutions:
  - - getParcel: {parcelId: PX-483562}
    - listDeliverySlots: {depotId: DP-110, date: 2026-05-14}
    - findPickupPoints: {town: Farrowgate}
    - redirectParcel: {parcelId: PX-483562, pickupPointId: PP-887}
