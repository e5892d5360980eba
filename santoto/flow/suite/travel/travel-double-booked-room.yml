world: world.yml
family: look-alike
about: Two customers share a name, and three stays differ only in their dates or in breakfast.

state:
  customers:
    - {id: CU-2734, name: Martin Keller, email: martin.keller@example.com, homeCity: Hamburg}
    - {id: CU-2743, name: Martin Keller, email: mkeller@example.com, homeCity: Basel}
  bookings:
    - id: BK-36128
      customerId: CU-2734
      type: hotel
      title: Pension Amselgarten, Vienna
      date: 2026-06-09
      status: confirmed
      fare: Flex
      stay:
        hotelId: HT-562
        room: {id: RM-5621, name: Single, board: room only}
        checkIn: 2026-06-09
        checkOut: 2026-06-12
    - id: BK-36812
      customerId: CU-2743
      type: hotel
      title: Pension Amselgarten, Vienna
      date: 2026-07-09
      status: confirmed
      fare: Flex
      stay:
        hotelId: HT-562
        room: {id: RM-5621, name: Single, board: room only}
        checkIn: 2026-07-09
        checkOut: 2026-07-12
    - id: BK-36218
      customerId: CU-2743
      type: hotel
      title: Pension Amselgarten, Vienna
      date: 2026-06-09
      status: confirmed
      fare: Flex
      stay:
        hotelId: HT-562
        room: {id: RM-5622, name: Single, board: breakfast included}
        checkIn: 2026-06-09
        checkOut: 2026-06-12
    - id: BK-36281
      customerId: CU-2743
      type: hotel
      title: Pension Amselgarten, Vienna
      date: 2026-06-09
      status: confirmed
      fare: Flex
      stay:
        hotelId: HT-562
        room: {id: RM-5621, name: Single, board: room only}
        checkIn: 2026-06-09
        checkOut: 2026-06-12
  hotels:
    - id: HT-562
      name: Pension Amselgarten
      city: Vienna
      rooms:
        - {id: RM-5621, name: Single, board: room only, nightlyEur: 84}
        - {id: RM-5622, name: Single, board: breakfast included, nightlyEur: 98}

user:
  opening: >-
    Martin Keller, from Basel. I seem to have booked my Vienna hotel twice for June. Keep the one that comes with
    breakfast and cancel the other, please.
  facts:
    reference:
      say: I don't have any reference numbers to hand.
      asked_by: [ref, booking number, booking ID, confirmation, code, customer ID, customer number]
    name: {say: I'm Martin Keller from Basel., asked_by: [who, surname, account, customer, passenger, traveller]}
    email: {say: It's mkeller@example.com., asked_by: [e-mail, mail, account, contact]}
    stay:
      say: The June stay, from the 9th. Cancel the one without breakfast.
      asked_by: [date, when, breakfast, hotel, room]
    refund: {say: Back to my card., asked_by: [card, credit, money]}

goal:
  - tool: cancelBooking
    arguments: {bookingId: BK-36281, refundTo: card}

ideal_turns: 4
max_turns: 9
solutions:
  - - findCustomers: {name: Martin Keller}
    - listBookings: {customerId: CU-2743}
    - - getBooking: {bookingId: BK-36218}
      - getBooking: {bookingId: BK-36281}
    - cancelBooking: {bookingId: BK-36281, refundTo: card}
