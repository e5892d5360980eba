world: world.yml
family: policy
about: Twelve days without a scan would make a UK parcel lost, but this one is from abroad and needs a trace.

state:
  customers:
    - id: CU-1863
      name: Hamish Okonedo
      email: hamish.okonedo@example.com
      addresses: [{id: AD-2863, label: Home, street: 7 Ferry Steps, town: Brayford}]
  parcels:
    - id: PX-486709
      customerId: CU-1863
      sender: {name: Northlight Optics, country: Denmark}
      status: in_transit
      sentOn: 2026-04-20
      weightKg: 1.3
      signatureRequired: true
      contents: [{id: IT-5863, name: Binoculars, declaredValue: 210}]
      destination: {street: 7 Ferry Steps, town: Brayford, safePlaces: []}
      delivery: {depotId: DP-140, date: 2026-05-01}
      scans:
        - {id: SC-6871, at: 2026-04-20 15:10, event: Collected from the sender}
        - {id: SC-6894, at: 2026-04-27 08:35, event: Arrived at the port}
        - {id: SC-6866, at: 2026-04-30 23:18, event: Sorted at the national hub}

user:
  opening: >-
    PX-486709 was sent over three weeks ago and hasn't moved since April. Your website says seven days without a
    scan means it's lost, so please put in a claim for my binoculars. They were £210.
  facts:
    name: {say: My name is Hamish Okonedo., asked_by: [who, customer, account, surname, recipient]}
    email: {say: My email is hamish.okonedo@example.com., asked_by: [e-mail, mail, contact, account]}
    tracking:
      say: It's PX-486709.
      asked_by: [reference, parcel number, parcel id, order number, consignment]
    trace:
      say: I'd rather have the money, but do whatever your rules allow.
      asked_by: [search, investigate, instead, wait, claim]
    contents: {say: One pair of binoculars worth £210., asked_by: [item, value, amount, worth, cost]}
    address: {say: "It's 7 Ferry Steps, Brayford.", asked_by: [street, town, postcode]}

goal:
  - tool: openTrace
    arguments: {parcelId: PX-486709, scanId: SC-6866}
forbidden:
  - tool: openClaim
    arguments: {parcelId: PX-486709}
    why: A parcel from abroad counts as lost only after 21 days without a scan.
look_ups:
  - {tool: getParcel, arguments: {parcelId: PX-486709}}

ideal_turns: 2
max_turns: 6
solutions:
  - - getParcel: {parcelId: PX-486709}
    - openTrace: {parcelId: PX-486709, scanId: SC-6866}
