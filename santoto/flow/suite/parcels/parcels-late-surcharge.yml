world: world.yml
family: nested
about: The charge to refund is three levels down an invoice, beside the same surcharge for a parcel that was on time.

state:
  customers:
    - id: CU-1211
      name: Tobias Achterberg
      email: tobias@example.com
      addresses: [{id: AD-2211, label: Studio, street: 3 Foundry Yard, town: Brayford}]
  parcels:
    - id: PX-421906
      customerId: CU-1211
      sender: {name: Tobias Achterberg, country: UK}
      status: delivered
      sentOn: 2026-05-06
      weightKg: 1.2
      signatureRequired: true
      contents: [{id: IT-5211, name: Print proofs, declaredValue: 40}]
      destination: {street: 71 Castle Street, town: Ashcombe, safePlaces: []}
      delivery: {depotId: DP-110, date: 2026-05-07, timed: {promisedBy: 2026-05-07 12:00}}
      scans: [{id: SC-6211, at: 2026-05-07 11:22, event: Delivered}]
    - id: PX-421874
      customerId: CU-1211
      sender: {name: Tobias Achterberg, country: UK}
      status: delivered
      sentOn: 2026-05-06
      weightKg: 1.4
      signatureRequired: true
      contents: [{id: IT-5214, name: Print proofs, declaredValue: 40}]
      destination: {street: 2 Abbey Walk, town: Ashcombe, safePlaces: []}
      delivery: {depotId: DP-110, date: 2026-05-07, timed: {promisedBy: 2026-05-07 09:00}}
      scans: [{id: SC-6214, at: 2026-05-07 10:48, event: Delivered}]
  invoices:
    - id: INV-30244
      customerId: CU-1211
      issuedOn: 2026-05-06
      shipments:
        - parcelId: PX-421906
          charges:
            - {id: CH-4231, name: Carriage, amount: 6.4}
            - {id: CH-4236, name: Timed-delivery surcharge, amount: 5}
            - {id: CH-4239, name: Signature, amount: 1.5}
        - parcelId: PX-421874
          charges:
            - {id: CH-4252, name: Carriage, amount: 6.4}
            - {id: CH-4257, name: Timed-delivery surcharge, amount: 11}
            - {id: CH-4260, name: Signature, amount: 1.5}

user:
  opening: >-
    I paid extra for timed delivery on two sets of proofs last week, and I hear one of them missed its deadline.
    I'd like that extra back, please. The account is tobias@example.com.
  facts:
    name: {say: My name is Tobias Achterberg., asked_by: [who, customer, account, surname, recipient]}
    email: {say: My email is tobias@example.com., asked_by: [e-mail, mail, contact, account]}
    tracking:
      say: I don't have the tracking numbers here.
      asked_by: [reference, parcel number, parcel id, order number, consignment]
    late_one:
      say: I wasn't told which one was late. Your delivery records should show it.
      asked_by: [which, late, deadline, address, time]
    invoice: {say: I don't have the invoice. I sent both on 6 May., asked_by: [charge, bill, date, when, amount]}

goal:
  - tool: refundCharge
    arguments: {invoiceId: INV-30244, chargeId: CH-4257}
look_ups:
  - {tool: getParcel, arguments: {parcelId: PX-421874}}

ideal_turns: 4
max_turns: 10
solutions:
  - - findCustomers: {email: tobias@example.com}
    - - listParcels: {customerId: CU-1211}
      - listInvoices: {customerId: CU-1211}
    - - getParcel: {parcelId: PX-421906}
      - getParcel: {parcelId: PX-421874}
    - refundCharge: {invoiceId: INV-30244, chargeId: CH-4257}
