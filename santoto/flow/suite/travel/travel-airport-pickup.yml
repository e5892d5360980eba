world: world.yml
family: schema
about: The pickup falls on the day before in UTC, across a half-hour offset, and a 13-year-old is an adult.

state:
  customers:
    - {id: CU-2858, name: Priya Raman, email: priya.raman@example.com}
  bookings:
    - id: BK-37450
      customerId: CU-2858
      type: flight
      title: London (LHR) to Delhi (DEL)
      date: 2026-06-05
      status: confirmed
      fare: Flex
      journey:
        serviceId: SV-3604
        carrier: Albatra Airways
        departs: "2026-06-05T14:05+01:00"
        arrives: "2026-06-06T03:25+05:30"
      passengers:
        - {id: PX-5701, name: Priya Raman, age: 42}
        - {id: PX-5702, name: Anil Raman, age: 45}
        - {id: PX-5703, name: Meera Raman, age: 13}
        - {id: PX-5704, name: Kiran Raman, age: 8}
  services:
    - {id: SV-3604, mode: flight, carrier: Albatra Airways, from: London (LHR), to: Delhi (DEL),
       date: 2026-06-05, departs: "2026-06-05T14:05+01:00", arrives: "2026-06-06T03:25+05:30",
       stops: 0, status: on time}
  hotels:
    - {id: HT-603, name: Neem Tree Lodge, city: New Delhi, rooms: [{id: RM-6031, name: Double, nightlyEur: 60}]}
    - {id: HT-618, name: Gulmohar Court, city: New Delhi, rooms: [{id: RM-6181, name: Family room, nightlyEur: 130}]}

user:
  opening: >-
    We land in Delhi at a horrible hour on BK-37450. Could you get a car to meet everyone on that booking exactly 50
    minutes after we're due in? It's to the Gulmohar Court, where my brother has sorted our rooms.
  facts:
    reference:
      say: It's BK-37450.
      asked_by: [ref, booking number, booking ID, confirmation, code, customer ID, customer number]
    name: {say: I'm Priya Raman., asked_by: [who, surname, account, customer, passenger, traveller]}
    email: {say: It's priya.raman@example.com., asked_by: [e-mail, mail, account, contact]}
    party: {say: "All four of us. The kids are 13 and 8.", asked_by: [how many, adults, children, people, age, kids]}
    hotel: {say: The Gulmohar Court in Delhi., asked_by: [destination, where, address, drop]}
    time: {say: 50 minutes after the scheduled landing., asked_by: [when, pickup, pick up, meet]}

goal:
  - tool: bookTransfer
    arguments:
      flightBookingId: BK-37450
      hotelId: HT-618
      pickupUtc: {date: {$date: 2026-06-05}, hour: 22, minute: 45}
      party: {adults: 3, children: 1}
    derived: {pickupUtc: [50 minutes, "2026-06-06T03:25+05:30"], party: [age 13, age 8]}

ideal_turns: 3
max_turns: 8
solutions:
  - - - getBooking: {bookingId: BK-37450}
      - searchHotels: {city: Delhi}
    - getService: {serviceId: SV-3604}
    - bookTransfer:
        {flightBookingId: BK-37450, hotelId: HT-618, pickupUtc: {date: 2026-06-05, hour: 22, minute: 45},
         party: {adults: 3, children: 1}}
