world: world.yml
family: chained
about: Must find a second booking for the mother's seat, then move the right person next to it.

state:
  customers:
    - {id: CU-2417, name: Rafael Quintero, email: rafa.quintero@example.com}
  bookings:
    - id: BK-32774
      customerId: CU-2417
      type: flight
      title: Madrid (MAD) to Athens (ATH)
      date: 2026-05-30
      status: confirmed
      fare: Flex
      journey:
        serviceId: SV-3277
        carrier: Albatra Airways
        departs: "2026-05-30T10:40+02:00"
        arrives: "2026-05-30T15:05+03:00"
      passengers:
        - {id: PX-5340, name: Rafael Quintero, age: 36, seat: 9D}
        - {id: PX-5341, name: Ivan Prieto, age: 37, seat: 24A}
    - id: BK-33190
      customerId: CU-2417
      type: flight
      title: Madrid (MAD) to Athens (ATH)
      date: 2026-05-30
      status: confirmed
      fare: Flex
      journey:
        serviceId: SV-3277
        carrier: Albatra Airways
        departs: "2026-05-30T10:40+02:00"
        arrives: "2026-05-30T15:05+03:00"
      passengers:
        - {id: PX-5388, name: Pilar Quintero, age: 68, seat: 18F}
  services:
    - {id: SV-3277, mode: flight, carrier: Albatra Airways, from: Madrid (MAD), to: Athens (ATH),
       date: 2026-05-30, departs: "2026-05-30T10:40+02:00", arrives: "2026-05-30T15:05+03:00",
       stops: 0, status: on time,
       seats: [
         {seat: 9D, position: aisle, free: false},
         {seat: 9E, position: middle, free: true},
         {seat: 9F, position: window, free: false},
         {seat: 17A, position: window, free: false},
         {seat: 17B, position: middle, free: true},
         {seat: 17C, position: aisle, free: false},
         {seat: 17D, position: aisle, free: false},
         {seat: 17E, position: middle, free: true},
         {seat: 17F, position: window, free: false},
         {seat: 18A, position: window, free: false},
         {seat: 18B, position: middle, free: true},
         {seat: 18C, position: aisle, free: false},
         {seat: 18D, position: aisle, free: false},
         {seat: 18E, position: middle, free: true},
         {seat: 18F, position: window, free: false},
         {seat: 24A, position: window, free: false},
         {seat: 24B, position: middle, free: true},
         {seat: 24C, position: aisle, free: false}]}

user:
  opening: >-
    I'm flying to Athens on BK-32774, and I later bought my mum a ticket on the same flight from my account. She's a
    nervous flyer. Leave her where she is, but could you move me to the seat right beside her?
  facts:
    reference:
      say: Mine is BK-32774.
      asked_by: [ref, booking number, booking ID, confirmation, code, customer ID, customer number]
    name: {say: I'm Rafael Quintero., asked_by: [who, surname, account, customer, passenger, traveller]}
    email: {say: It's rafa.quintero@example.com., asked_by: [e-mail, mail, account, contact]}
    mother:
      say: She's Pilar Quintero. I don't know her seat or her reference, but her ticket is in my account.
      asked_by: [mum, mom, her, she]
    seat: {say: "Directly next to her, please. A middle seat is fine.", asked_by: [middle, window, aisle, row]}

goal:
  - tool: assignSeat
    arguments: {bookingId: BK-32774, passengerId: PX-5340, seat: {$text: 18E}}

ideal_turns: 4
max_turns: 9
solutions:
  - - getBooking: {bookingId: BK-32774}
    - - listBookings: {customerId: CU-2417}
      - getService: {serviceId: SV-3277}
    - getBooking: {bookingId: BK-33190}
    - assignSeat: {bookingId: BK-32774, passengerId: PX-5340, seat: 18E}
