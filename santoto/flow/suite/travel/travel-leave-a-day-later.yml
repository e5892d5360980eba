world: world.yml
family: goals
about: Three writes, in which check-in follows an overnight arrival and pounds become kilograms.

state:
  customers:
    - {id: CU-3265, name: Wendell Achterberg, email: wendell.a@example.com}
  bookings:
    - id: BK-41177
      customerId: CU-3265
      type: flight
      title: Boston (BOS) to Copenhagen (CPH)
      date: 2026-06-08
      status: confirmed
      fare: Flex
      journey:
        serviceId: SV-3920
        carrier: Skarven Air
        departs: "2026-06-08T18:20-04:00"
        arrives: "2026-06-09T07:45+02:00"
      passengers:
        - {id: PX-6048, name: Wendell Achterberg, age: 55}
    - id: BK-41182
      customerId: CU-3265
      type: hotel
      title: Hotel Ravnekaj, Copenhagen
      date: 2026-06-09
      status: confirmed
      fare: Flex
      stay:
        hotelId: HT-689
        room: {id: RM-6891, name: Harbour queen}
        checkIn: 2026-06-09
        checkOut: 2026-06-14
  services:
    - {id: SV-3920, mode: flight, carrier: Skarven Air, from: Boston (BOS), to: Copenhagen (CPH),
       date: 2026-06-08, departs: "2026-06-08T18:20-04:00", arrives: "2026-06-09T07:45+02:00",
       stops: 0, status: on time}
    - {id: SV-3931, mode: flight, carrier: Skarven Air, from: Boston (BOS), to: Copenhagen (CPH),
       date: 2026-06-09, departs: "2026-06-09T15:10-04:00", arrives: "2026-06-10T08:30+02:00",
       stops: 1, status: on time}
    - {id: SV-3936, mode: flight, carrier: Skarven Air, from: Boston (BOS), to: Copenhagen (CPH),
       date: 2026-06-09, departs: "2026-06-09T18:20-04:00", arrives: "2026-06-10T07:45+02:00",
       stops: 0, status: on time}
  hotels:
    - {id: HT-689, name: Hotel Ravnekaj, city: Copenhagen, rooms: [{id: RM-6891, name: Harbour queen, nightlyEur: 175}]}

user:
  opening: >-
    Hey, work's keeping me here an extra day. Please push my Copenhagen flight, BK-41177, back one day, nonstop only,
    and have my hotel there start the day I land, with the same checkout. I also need to add one checked bag, 48 lb.
  facts:
    reference:
      say: The flight is BK-41177.
      asked_by: [ref, booking number, booking ID, confirmation, code, customer ID, customer number]
    name: {say: I'm Wendell Achterberg., asked_by: [who, surname, account, customer, passenger, traveller]}
    email: {say: It's wendell.a@example.com., asked_by: [e-mail, mail, account, contact]}
    hotel:
      say: The hotel's in my account, but I don't have its reference. Check in the day I land, same checkout.
      asked_by: [stay, check-in, check-out, checkout]
    flight: {say: "The nonstop, one day later than I have now.", asked_by: [date, day, time, departure]}
    bag: {say: "One bag, 48 lb.", asked_by: [weight, weigh, luggage, baggage, allowance, kg]}

goal:
  - tool: rebookJourney
    arguments: {bookingId: BK-41177, serviceId: SV-3936}
  - tool: changeHotelStay
    arguments: {bookingId: BK-41182, checkIn: {$date: 2026-06-10}, checkOut: {$date: 2026-06-14}}
    derived: {checkIn: ["2026-06-10T07:45+02:00"]}
  - tool: addBag
    arguments: {bookingId: BK-41177, passengerId: PX-6048, allowanceKg: 23}
    derived: {allowanceKg: 48 lb}

ideal_turns: 4
max_turns: 12
solutions:
  - - getBooking: {bookingId: BK-41177}
    - - searchDepartures: {from: Boston, to: Copenhagen, date: 2026-06-09}
      - listBookings: {customerId: CU-3265}
    - getBooking: {bookingId: BK-41182}
    - - addBag: {bookingId: BK-41177, passengerId: PX-6048, allowanceKg: 23}
      - changeHotelStay: {bookingId: BK-41182, checkIn: 2026-06-10, checkOut: 2026-06-14}
      - rebookJourney: {bookingId: BK-41177, serviceId: SV-3936}
