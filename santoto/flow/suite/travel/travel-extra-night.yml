world: world.yml
family: paths
about: An extra night may be an extension or a new booking, but must have the right dates and room.

state:
  customers:
    - {id: CU-2975, name: Oskar Lindqvist, email: oskar.l@example.com}
  bookings:
    - id: BK-38063
      customerId: CU-2975
      type: hotel
      title: Hotel Drakenhof, Ghent
      date: 2026-05-28
      status: confirmed
      fare: Flex
      stay:
        hotelId: HT-647
        room: {id: RM-6474, name: Canal double}
        checkIn: 2026-05-28
        checkOut: 2026-05-31
  hotels:
    - id: HT-647
      name: Hotel Drakenhof
      city: Ghent
      rooms: [{id: RM-6471, name: Attic single, nightlyEur: 89}, {id: RM-6474, name: Canal double, nightlyEur: 132}]

user:
  opening: >-
    My conference is running over, so I need one more night at the end of BK-38063, same type of room. Tack it on or
    make it a separate booking, I don't mind which.
  facts:
    reference:
      say: It's BK-38063.
      asked_by: [ref, booking number, booking ID, confirmation, code, customer ID, customer number]
    name: {say: I'm Oskar Lindqvist., asked_by: [who, surname, account, customer, passenger, traveller]}
    email: {say: It's oskar.l@example.com., asked_by: [e-mail, mail, account, contact]}
    dates: {say: Just one extra night after my current check-out., asked_by: [night, when, check-out, long]}
    room: {say: The same type as I have now., asked_by: [type, hotel]}

goal:
  - either:
      - tool: changeHotelStay
        arguments: {bookingId: BK-38063, checkIn: {$date: 2026-05-28}, checkOut: {$date: 2026-06-01}}
        derived: {checkOut: [one more night, 2026-05-31]}
      - tool: bookHotel
        arguments:
          {customerId: CU-2975, roomTypeId: RM-6474, checkIn: {$date: 2026-05-31}, checkOut: {$date: 2026-06-01}}
        derived: {checkOut: [one more night, 2026-05-31]}

ideal_turns: 2
max_turns: 6
solutions:
  - - getBooking: {bookingId: BK-38063}
    - changeHotelStay: {bookingId: BK-38063, checkIn: 2026-05-28, checkOut: 2026-06-01}
  - - getBooking: {bookingId: BK-38063}
    - bookHotel: {customerId: CU-2975, roomTypeId: RM-6474, checkIn: 2026-05-31, checkOut: 2026-06-01}
