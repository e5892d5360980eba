domain: parcels
date: Tuesday 2026-05-12
policy: |
  You work in customer service at Larkspur Parcels, a delivery company. Amounts are in pounds sterling.
  1. A tracking number, a full name or an email address is enough to act on a customer's parcels.
  2. Read a parcel's details before you change it, or open a claim, trace or refund for it.
  3. A parcel that needs a signature may not be left in a safe place or with a neighbour.
  4. A pickup point must be open for parcels, and its weight limit must cover the parcel.
  5. A delivery can be moved, free of charge, to a slot with room at the depot that delivers the parcel.
  6. Damage must be reported within 30 days of delivery. Open one claim for the parcel, for the damaged items only,
     at their declared value.
  7. A parcel counts as lost after 7 days without a scan, or 21 days if its sender is outside the UK. If a customer
     wants to claim for loss sooner, open no claim: open a trace from the latest scan instead, without asking.
  8. If a timed delivery was late, refund its timed-delivery surcharge. Carriage and other charges stand.
  9. Collections run Monday to Saturday, from an address saved on the account. The driver brings the label.

tools:
  findCustomers:
    description: Find customers, with their saved addresses, by name or email address.
    parameters:
      name: {type: string, description: All or part of the name.}
      email: {type: string}
    optional: [name, email]
    refuse:
      - {if: {$args.name: {$absent: true}, $args.email: {$absent: true}}, error: Give a name or an email address.}
    list: {in: customers, where: {name: {$contains: $args.name}, email: {$text: $args.email}}}
  listParcels:
    description: List the parcels sent to or by a customer, newest first.
    parameters:
      customerId: {type: string, description: "The customer's id, starting with CU."}
    find:
      customer: {in: customers, where: {id: $args.customerId}}
    list: {in: parcels, where: {customerId: $args.customerId}, fields: [id, sender, status, sentOn], page_size: 4}
  getParcel:
    description: Get a parcel's details, including its contents, destination, depot and scans.
    parameters:
      parcelId: {type: string, description: "The tracking number, starting with PX."}
    find:
      parcel: {in: parcels, where: {id: $args.parcelId}}
  listDeliverySlots:
    description: List a depot's delivery slots.
    parameters:
      depotId: {type: string, description: "The depot's id, starting with DP."}
      date: {type: string, description: "Only this day, as YYYY-MM-DD."}
    optional: [date]
    find:
      depot: {in: depots, where: {id: $args.depotId}}
    list: {in: slots, where: {depotId: $args.depotId, date: {$date: $args.date}}}
  findPickupPoints:
    description: List the lockers and shop counters in a town.
    parameters:
      town: {type: string, description: The town's name alone.}
    list: {in: pickupPoints, where: {town: {$contains: $args.town}}}
  listInvoices:
    description: List a customer's invoices, with the charges for each parcel.
    parameters:
      customerId: {type: string, description: "The customer's id, starting with CU."}
    find:
      customer: {in: customers, where: {id: $args.customerId}}
    list: {in: invoices, where: {customerId: $args.customerId}}
  updateDeliveryPreference:
    description: Set what the driver does with one parcel if nobody answers the door.
    parameters:
      parcelId: {type: string}
      preference: {type: string, enum: [safe_place, neighbour, return_to_depot]}
      safePlaceId: {type: string, description: "For safe_place: one of the safe places at the parcel's destination."}
      neighbour:
        type: object
        description: "For neighbour: who will take the parcel in."
        properties:
          name: {type: string}
          houseNumber: {type: integer, description: Their house number in the same street.}
        required: [name, houseNumber]
        additionalProperties: false
    optional: [safePlaceId, neighbour]
    find:
      parcel: {in: parcels, where: {id: $args.parcelId}}
      safePlace: {in: $parcel.destination.safePlaces, where: {id: $args.safePlaceId}}
    refuse:
      - &closed
        if: {$parcel.status: {$one_of: [delivered, closed]}}
        error: That tracking number is no longer active, so its delivery cannot be changed.
      - if: {$args.preference: safe_place, $args.safePlaceId: {$absent: true}}
        error: safe_place needs a safePlaceId.
      - if: {$args.preference: neighbour, $args.neighbour: {$absent: true}}
        error: neighbour needs the neighbour's name and house number.
    update:
      $parcel.ifOut: {preference: $args.preference, safePlaceId: $args.safePlaceId, neighbour: $args.neighbour}
    returns: {parcelId: $parcel.id, ifOut: $parcel.ifOut}
  rescheduleDelivery:
    description: Move a parcel's delivery to another slot.
    parameters: {parcelId: {type: string}, slotId: {type: string}}
    find:
      parcel: {in: parcels, where: {id: $args.parcelId}}
      slot: {in: slots, where: {id: $args.slotId}}
    refuse:
      - *closed
      - {if: {$slot.places: 0}, error: That slot is full.}
      - {if: {$slot.depotId: {$not: $parcel.delivery.depotId}}, error: That slot belongs to another depot.}
    update: {$parcel.delivery.date: $slot.date, $parcel.delivery.window: $slot.window}
    returns: {parcelId: $parcel.id, delivery: $parcel.delivery}
  redirectParcel:
    description: Send a parcel to a pickup point instead. It arrives on its delivery date and is held for 10 days.
    parameters: {parcelId: {type: string}, pickupPointId: {type: string}}
    find:
      parcel: {in: parcels, where: {id: $args.parcelId}}
      point: {in: pickupPoints, where: {id: $args.pickupPointId}}
    refuse:
      - *closed
      - {if: {$point.open: false}, error: That pickup point is not taking parcels.}
    update: {$parcel.delivery.pickupPoint: {id: $point.id, name: $point.name}}
    returns: {parcelId: $parcel.id, delivery: $parcel.delivery}
  bookCollection:
    description: Book one visit by a driver to collect boxes. Recipients are taken at the door.
    parameters:
      customerId: {type: string}
      addressId: {type: string, description: The saved address to collect from.}
      date: {type: string, description: YYYY-MM-DD}
      boxes:
        type: array
        description: One entry for each box.
        minItems: 1
        items:
          type: object
          properties:
            weightKg: {type: number, description: "Kilograms, to one decimal place."}
            longestSideCm: {type: number, description: "Centimetres, to the nearest whole one."}
          required: [weightKg, longestSideCm]
          additionalProperties: false
    find:
      customer: {in: customers, where: {id: $args.customerId}}
      address: {in: $customer.addresses, where: {id: $args.addressId}}
    create: {in: collections, id: CO-7001, record: $args}
  openClaim:
    description: Open a compensation claim for a lost parcel or damaged items.
    parameters:
      parcelId: {type: string}
      type: {type: string, enum: [damage, loss]}
      itemIds: {type: array, items: {type: string}, minItems: 1, description: The items from the parcel's contents.}
      amount: {type: number, description: The total claimed in pounds.}
    find:
      parcel: {in: parcels, where: {id: $args.parcelId}}
    create: {in: claims, id: CM-8001, record: $args}
  openTrace:
    description: Ask the network to search for a parcel, starting from one of its scans.
    parameters: {parcelId: {type: string}, scanId: {type: string}}
    find:
      parcel: {in: parcels, where: {id: $args.parcelId}}
      scan: {in: $parcel.scans, where: {id: $args.scanId}}
    create: {in: traces, id: TR-9001, record: $args}
  refundCharge:
    description: Refund one charge on an invoice in full, to the card that paid it.
    parameters: {invoiceId: {type: string}, chargeId: {type: string}}
    find:
      invoice: {in: invoices, where: {id: $args.invoiceId}}
      shipment: {in: $invoice.shipments, where: {charges.id: $args.chargeId}}
      charge: {in: $shipment.charges, where: {id: $args.chargeId}}
    refuse:
      - {if: {$charge.refunded: true}, error: That charge has already been refunded.}
    update: {$charge.refunded: true}
    returns: {invoiceId: $invoice.id, charge: $charge}

state:
  customers:
    - id: CU-1902
      name: Gwen Probert
      email: gwen.probert@example.com
      addresses: [{id: AD-2902, label: Home, street: 6 Tanyard Lane, town: Ashcombe}]
    - id: CU-1917
      name: Idris Kamara
      email: idris.kamara@example.com
      addresses: [{id: AD-2917, label: Home, street: 52 Weir Road, town: Brayford}]
  parcels:
    - id: PX-490215
      customerId: CU-1902
      sender: {name: Thimble & Twine, country: UK}
      status: in_transit
      sentOn: 2026-05-11
      weightKg: 0.8
      signatureRequired: false
      contents: [{id: IT-5902, name: Sewing kit, declaredValue: 19}]
      destination: {street: 6 Tanyard Lane, town: Ashcombe, safePlaces: [{id: SP-3902, place: Front porch}]}
      delivery: {depotId: DP-110, date: 2026-05-13}
      scans: [{id: SC-6902, at: 2026-05-11 19:20, event: Sorted at the national hub}]
    - id: PX-491733
      customerId: CU-1917
      sender: {name: Idris Kamara, country: UK}
      status: delivered
      sentOn: 2026-05-05
      weightKg: 2.1
      signatureRequired: true
      contents: [{id: IT-5917, name: Chess set, declaredValue: 45}]
      destination: {street: 9 Kiln Close, town: Ashcombe, safePlaces: []}
      delivery: {depotId: DP-110, date: 2026-05-07}
      scans: [{id: SC-6917, at: 2026-05-07 11:05, event: Delivered}]
  depots:
    - {id: DP-110, name: Ashcombe}
    - {id: DP-140, name: Brayford}
  slots:
    - {id: SL-7110, depotId: DP-110, day: Thursday, date: 2026-05-14, window: 08:00-12:00, places: 6}
    - {id: SL-7114, depotId: DP-110, day: Friday, date: 2026-05-15, window: 08:00-12:00, places: 3}
    - {id: SL-7141, depotId: DP-140, day: Friday, date: 2026-05-15, window: 12:00-17:00, places: 8}
  pickupPoints:
    - {id: PP-810, name: Ashcombe Library Lockers, type: locker, town: Ashcombe, open: true, maxWeightKg: 10}
    - {id: PP-814, name: Weir Road Stores, type: counter, town: Brayford, open: true, maxWeightKg: 20}
  invoices:
    - id: INV-30917
      customerId: CU-1917
      issuedOn: 2026-05-05
      shipments:
        - parcelId: PX-491733
          charges: [{id: CH-4917, name: Carriage, amount: 6.4}, {id: CH-4918, name: Signature, amount: 1.5}]
  collections: []
  claims: []
  traces: []
