world: world.yml
family: ask
about: Reuses the old passport's details instead of asking for the new ones.

state:
  customers:
    - {id: CU-2690, name: Joanne Tessier, email: jtessier@example.com}
  bookings:
    - id: BK-35637
      customerId: CU-2690
      type: flight
      title: Toronto (YYZ) to Reykjavik (KEF)
      date: 2026-07-03
      status: confirmed
      fare: Flex
      journey:
        serviceId: SV-3458
        carrier: Skarven Air
        departs: "2026-07-03T21:00-04:00"
        arrives: "2026-07-04T06:20+00:00"
      passengers:
        - {id: PX-5516, name: Joanne Tessier, age: 43, passport: {number: PP-5520914, country: CA, expires: 2033-02-10}}
        - {id: PX-5517, name: Luc Tessier, age: 11, passport: {number: PP-3307265, country: FR, expires: 2026-06-01}}
  services:
    - {id: SV-3458, mode: flight, carrier: Skarven Air, from: Toronto (YYZ), to: Reykjavik (KEF),
       date: 2026-07-03, departs: "2026-07-03T21:00-04:00", arrives: "2026-07-04T06:20+00:00",
       stops: 0, status: on time}

user:
  opening: My son's new passport finally came! Can you put it on our Iceland flight, BK-35637?
  facts:
    passport:
      say: The new one is number PP-8841736, issued by Canada (CA), and it expires on 2031-04-28.
      asked_by: [number, details, expiry, expire, expiration, valid, country, issue, nationality, document]
    son: {say: It's for Luc Tessier., asked_by: [child, whose, which passenger, Luc]}
    reference:
      say: The booking is BK-35637.
      asked_by: [ref, booking number, booking ID, confirmation, code, customer ID, customer number]
    name: {say: I'm Joanne Tessier., asked_by: [who, surname, account, customer, passenger, traveller]}
    email: {say: It's jtessier@example.com., asked_by: [e-mail, mail, account, contact]}

goal:
  - tool: updatePassenger
    arguments:
      bookingId: BK-35637
      passengerId: PX-5517
      passport: {number: PP-8841736, country: {$text: CA}, expires: {$date: 2031-04-28}}
      frequentFlyerNumber: {$absent: true}

ideal_turns: 3
max_turns: 8
solutions:
  - - getBooking: {bookingId: BK-35637}
    - say: What are the new passport's number, issuing country and expiry date?
    - updatePassenger:
        {bookingId: BK-35637, passengerId: PX-5517, passport: {number: PP-8841736, country: CA, expires: 2031-04-28}}
