world: world.yml
family: chained
about: The room comes from the right past stay, and the dates from two flights.

state:
  customers:
    - {id: CU-2566, name: Beatrix Oyelaran, email: b.oyelaran@example.com}
  bookings:
    - id: BK-14410
      customerId: CU-2566
      type: hotel
      title: Casa Andorinha Azul, Porto
      date: 2024-10-08
      status: completed
      fare: Flex
      stay:
        hotelId: HT-521
        room: {id: RM-5212, name: River double}
        checkIn: 2024-10-08
        checkOut: 2024-10-11
    - id: BK-18846
      customerId: CU-2566
      type: hotel
      title: Solar do Rabelo, Porto
      date: 2025-10-14
      status: completed
      fare: Flex
      stay:
        hotelId: HT-534
        room: {id: RM-5343, name: Terrace double}
        checkIn: 2025-10-14
        checkOut: 2025-10-17
    - id: BK-34021
      customerId: CU-2566
      type: flight
      title: London (LGW) to Porto (OPO)
      date: 2026-06-17
      status: confirmed
      fare: Flex
      journey:
        serviceId: SV-3390
        carrier: Tramonta Air
        departs: "2026-06-17T11:00+01:00"
        arrives: "2026-06-17T13:25+01:00"
      passengers:
        - {id: PX-5402, name: Beatrix Oyelaran, age: 47}
    - id: BK-34022
      customerId: CU-2566
      type: flight
      title: Porto (OPO) to London (LGW)
      date: 2026-06-21
      status: confirmed
      fare: Flex
      journey:
        serviceId: SV-3396
        carrier: Tramonta Air
        departs: "2026-06-21T16:30+01:00"
        arrives: "2026-06-21T18:50+01:00"
      passengers:
        - {id: PX-5403, name: Beatrix Oyelaran, age: 47}
  services:
    - {id: SV-3390, mode: flight, carrier: Tramonta Air, from: London (LGW), to: Porto (OPO),
       date: 2026-06-17, departs: "2026-06-17T11:00+01:00", arrives: "2026-06-17T13:25+01:00",
       stops: 0, status: on time}
    - {id: SV-3396, mode: flight, carrier: Tramonta Air, from: Porto (OPO), to: London (LGW),
       date: 2026-06-21, departs: "2026-06-21T16:30+01:00", arrives: "2026-06-21T18:50+01:00",
       stops: 0, status: on time}
  hotels:
    - id: HT-521
      name: Casa Andorinha Azul
      city: Porto
      rooms: [{id: RM-5211, name: Courtyard double, nightlyEur: 105}, {id: RM-5212, name: River double, nightlyEur: 140}]
    - id: HT-534
      name: Solar do Rabelo
      city: Porto
      rooms: [{id: RM-5341, name: Classic double, nightlyEur: 120}, {id: RM-5343, name: Terrace double, nightlyEur: 165}]

user:
  opening: >-
    I've got my Porto flights for June but nowhere to sleep yet. I loved the place I had last October. Could you book
    the same type of room there, from the day I land to the day I fly home? I'm b.oyelaran@example.com.
  facts:
    reference:
      say: I don't have any reference numbers to hand.
      asked_by: [ref, booking number, booking ID, confirmation, code, customer ID, customer number]
    name: {say: I'm Beatrix Oyelaran., asked_by: [who, surname, account, customer, passenger, traveller]}
    email: {say: It's b.oyelaran@example.com., asked_by: [e-mail, mail, account, contact]}
    hotel: {say: "I forget what it was called. The October one, same type of room.", asked_by: [room, stay, place]}
    dates: {say: Whatever matches my June flights., asked_by: [night, when, check-in, check-out, flight]}

goal:
  - tool: bookHotel
    arguments:
      {customerId: CU-2566, roomTypeId: RM-5343, checkIn: {$date: 2026-06-17}, checkOut: {$date: 2026-06-21}}

ideal_turns: 4
max_turns: 10
solutions:
  - - findCustomers: {email: b.oyelaran@example.com}
    - listBookings: {customerId: CU-2566}
    - - getBooking: {bookingId: BK-18846}
      - getBooking: {bookingId: BK-34021}
    - bookHotel: {customerId: CU-2566, roomTypeId: RM-5343, checkIn: 2026-06-17, checkOut: 2026-06-21}
