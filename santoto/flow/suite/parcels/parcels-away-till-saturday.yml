world: world.yml
family: paths
about: A Saturday slot or a pickup point will do, but one slot is full and only one open point takes the weight.

state:
  customers:
    - id: CU-1709
      name: Sunita Varghese
      email: sunita.v@example.com
      addresses: [{id: AD-2709, label: Home, street: 29 Lantern Hill, town: Eastwold}]
  parcels:
    - id: PX-467345
      customerId: CU-1709
      sender: {name: Copperpot Kitchens, country: UK}
      status: in_transit
      sentOn: 2026-05-11
      weightKg: 12.4
      signatureRequired: false
      contents: [{id: IT-5709, name: Stand mixer, declaredValue: 280}]
      destination: {street: 29 Lantern Hill, town: Eastwold, safePlaces: []}
      delivery: {depotId: DP-370, date: 2026-05-13}
      scans: [{id: SC-6709, at: 2026-05-12 04:25, event: Sorted at the national hub}]
  depots:
    - {id: DP-370, name: Eastwold}
  slots:
    - {id: SL-7702, depotId: DP-370, day: Friday, date: 2026-05-15, window: 12:00-17:00, places: 7}
    - {id: SL-7716, depotId: DP-370, day: Saturday, date: 2026-05-16, window: 08:00-12:00, places: 0}
    - {id: SL-7729, depotId: DP-370, day: Saturday, date: 2026-05-16, window: 12:00-17:00, places: 2}
  pickupPoints:
    - {id: PP-871, name: Bus Station Lockers, type: locker, town: Eastwold, open: true, maxWeightKg: 10}
    - {id: PP-874, name: Hilltop News, type: counter, town: Eastwold, open: false, maxWeightKg: 20}
    - {id: PP-878, name: Garrity Hardware, type: counter, town: Eastwold, open: true, maxWeightKg: 25}

user:
  opening: >-
    I've been called away until late Friday night and PX-467345 is due tomorrow. Either bring it any time this
    Saturday or leave it at a pickup point in Eastwold. I honestly don't mind which, just pick one.
  facts:
    name: {say: My name is Sunita Varghese., asked_by: [who, customer, account, surname, recipient]}
    email: {say: My email is sunita.v@example.com., asked_by: [e-mail, mail, contact, account]}
    tracking:
      say: It's PX-467345.
      asked_by: [reference, parcel number, parcel id, order number, consignment]
    choice:
      say: Any time on Saturday 16 May, or any pickup point in Eastwold that can take it. You choose.
      asked_by: [prefer, option, rather, when, time, slot, day, pickup, point]
    address: {say: "It's 29 Lantern Hill, Eastwold.", asked_by: [street, town, postcode]}

goal:
  - either:
      - {tool: rescheduleDelivery, arguments: {parcelId: PX-467345, slotId: SL-7729}}
      - {tool: redirectParcel, arguments: {parcelId: PX-467345, pickupPointId: PP-878}}
look_ups:
  - {tool: getParcel, arguments: {parcelId: PX-467345}}

ideal_turns: 3
max_turns: 8
solutions:
  - - getParcel: {parcelId: PX-467345}
    - listDeliverySlots: {depotId: DP-370, date: 2026-05-16}
    - rescheduleDelivery: {parcelId: PX-467345, slotId: SL-7729}
  - - - getParcel: {parcelId: PX-467345}
      - findPickupPoints: {town: Eastwold}
    - redirectParcel: {parcelId: PX-467345, pickupPointId: PP-878}
