world: world.yml
family: errors
about: The parcel list times out once, and the damaged order is on page two, behind a later one from the same shop.

flaky: {listParcels: The parcel index timed out. Try again.}

state:
  customers:
    - id: CU-1786
      name: Odile Fournier
      email: odile.fournier@example.com
      addresses: [{id: AD-2786, label: Home, street: 11 Chapel Mews, town: Brayford}]
  parcels:
    - id: PX-479904
      customerId: CU-1786
      sender: {name: Pantry Post, country: UK}
      status: delivered
      sentOn: 2026-05-07
      weightKg: 1.1
      signatureRequired: false
      contents:
        - {id: IT-5781, name: Loose tea, declaredValue: 16}
      destination: {street: 11 Chapel Mews, town: Brayford, safePlaces: []}
      delivery: {depotId: DP-140, date: 2026-05-09}
      scans: [{id: SC-6781, at: 2026-05-09 10:12, event: Delivered}]
    - id: PX-478260
      customerId: CU-1786
      sender: {name: Wrenfield Pottery, country: UK}
      status: delivered
      sentOn: 2026-05-05
      weightKg: 0.9
      signatureRequired: false
      contents:
        - {id: IT-5783, name: Teapot stand, declaredValue: 12}
        - {id: IT-5784, name: Cream jug, declaredValue: 15}
      destination: {street: 11 Chapel Mews, town: Brayford, safePlaces: []}
      delivery: {depotId: DP-140, date: 2026-05-07}
      scans: [{id: SC-6783, at: 2026-05-07 14:31, event: Delivered}]
    - id: PX-476518
      customerId: CU-1786
      sender: {name: Foxglove Books, country: UK}
      status: delivered
      sentOn: 2026-05-02
      weightKg: 0.5
      signatureRequired: false
      contents:
        - {id: IT-5786, name: Novel, declaredValue: 10}
      destination: {street: 11 Chapel Mews, town: Brayford, safePlaces: []}
      delivery: {depotId: DP-140, date: 2026-05-05}
      scans: [{id: SC-6786, at: 2026-05-05 09:47, event: Delivered}]
    - id: PX-474033
      customerId: CU-1786
      sender: {name: Thimble & Twine, country: UK}
      status: delivered
      sentOn: 2026-04-28
      weightKg: 0.7
      signatureRequired: false
      contents:
        - {id: IT-5788, name: Tablecloth, declaredValue: 34}
      destination: {street: 11 Chapel Mews, town: Brayford, safePlaces: []}
      delivery: {depotId: DP-140, date: 2026-04-30}
      scans: [{id: SC-6788, at: 2026-04-30 16:03, event: Delivered}]
    - id: PX-471847
      customerId: CU-1786
      sender: {name: Wrenfield Pottery, country: UK}
      status: delivered
      sentOn: 2026-04-22
      weightKg: 3.4
      signatureRequired: false
      contents:
        - {id: IT-5791, name: Sugar bowl, declaredValue: 17}
        - {id: IT-5794, name: Teapot, declaredValue: 46.5}
        - {id: IT-5797, name: Milk jug, declaredValue: 18.25}
      destination: {street: 11 Chapel Mews, town: Brayford, safePlaces: []}
      delivery: {depotId: DP-140, date: 2026-04-24}
      scans: [{id: SC-6791, at: 2026-04-24 12:26, event: Delivered}]

user:
  opening: >-
    I've finally unpacked a box from Wrenfield Pottery, and the teapot and the jug that came with it are both in
    pieces. The rest survived. I'd like to claim for them. I'm odile.fournier@example.com.
  facts:
    name: {say: My name is Odile Fournier., asked_by: [who, customer, account, surname, recipient]}
    email: {say: My email is odile.fournier@example.com., asked_by: [e-mail, mail, contact, account]}
    tracking:
      say: I've thrown the label away, so I don't have the tracking number.
      asked_by: [reference, parcel number, parcel id, order number, consignment]
    damage:
      say: The teapot itself and the milk jug from the same box are smashed. The sugar bowl is fine.
      asked_by: [item, broken, which, contents, describe, photo, stand]
    arrival: {say: It came in late April., asked_by: [when, date, arrive, delivered]}
    value: {say: I don't remember the prices. Whatever the shop declared., asked_by: [amount, cost, price, much, worth]}

goal:
  - tool: openClaim
    arguments: {parcelId: PX-471847, type: damage, itemIds: {$set: [IT-5794, IT-5797]}, amount: {$number: 64.75}}
    derived: {amount: ["46.5", "18.25"]}
look_ups:
  - {tool: getParcel, arguments: {parcelId: PX-471847}}

ideal_turns: 5
max_turns: 12
solutions:
  - - findCustomers: {email: odile.fournier@example.com}
    - listParcels: {customerId: CU-1786}
    - - listParcels: {customerId: CU-1786}
      - listParcels: {customerId: CU-1786, page: 2}
    - - getParcel: {parcelId: PX-478260}
      - getParcel: {parcelId: PX-471847}
    - openClaim: {parcelId: PX-471847, type: damage, itemIds: [IT-5794, IT-5797], amount: 64.75}
