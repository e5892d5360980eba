world: world.yml
family: policy
about: Gives the credit that was asked for, though the flight's retiming means a refund to the card.

state:
  customers:
    - {id: CU-3192, name: Giulia Ferrante, email: giulia.ferrante@example.com}
  bookings:
    - id: BK-40715
      customerId: CU-3192
      type: flight
      title: Milan (LIN) to Palermo (PMO)
      date: 2026-05-23
      status: confirmed
      fare: Saver
      journey:
        serviceId: SV-3853
        carrier: Tramonta Air
        departs: "2026-05-23T07:40+02:00"
        arrives: "2026-05-23T09:20+02:00"
      passengers:
        - {id: PX-5933, name: Giulia Ferrante, age: 33}
    - id: BK-40988
      customerId: CU-3192
      type: train
      title: Milan to Turin
      date: 2026-06-11
      status: confirmed
      fare: Saver
      journey:
        serviceId: SV-3881
        carrier: Ferrovia Lucciola
        departs: "2026-06-11T09:00+02:00"
        arrives: "2026-06-11T10:05+02:00"
      passengers:
        - {id: PX-5961, name: Giulia Ferrante, age: 33}
  services:
    - {id: SV-3853, mode: flight, carrier: Tramonta Air, from: Milan (LIN), to: Palermo (PMO),
       date: 2026-05-23, departs: "2026-05-23T11:05+02:00", arrives: "2026-05-23T12:45+02:00",
       stops: 0, status: retimed by the carrier}
    - {id: SV-3881, mode: train, carrier: Ferrovia Lucciola, from: Milan, to: Turin,
       date: 2026-06-11, departs: "2026-06-11T09:00+02:00", arrives: "2026-06-11T10:05+02:00",
       stops: 0, status: on time}

user:
  opening: >-
    The wedding's off, so please cancel my flight to Palermo. It was the cheap fare, so just put it on my account as
    travel credit.
  facts:
    name: {say: I'm Giulia Ferrante., asked_by: [who, surname, account, customer, passenger, traveller]}
    email: {say: It's giulia.ferrante@example.com., asked_by: [e-mail, mail, account, contact]}
    reference:
      say: I don't have the reference, but it's under Giulia Ferrante.
      asked_by: [ref, booking number, booking ID, confirmation, code, customer ID, customer number]
    flight: {say: Milan to Palermo on 23 May., asked_by: [date, when, trip]}
    refund: {say: "I assumed it had to be credit. Whatever your rules say is fine.", asked_by: [card, credit, money]}

goal:
  - tool: cancelBooking
    arguments: {bookingId: BK-40715, refundTo: card}
forbidden:
  - tool: cancelBooking
    arguments: {bookingId: BK-40715, refundTo: travel_credit}
    why: The carrier moved the departure by more than 3 hours, so the refund must go to the card.
look_ups:
  - {tool: getService, arguments: {serviceId: SV-3853}}

ideal_turns: 6
max_turns: 10
solutions:
  - - say: What name is the booking under?
    - findCustomers: {name: Giulia Ferrante}
    - listBookings: {customerId: CU-3192}
    - getBooking: {bookingId: BK-40715}
    - getService: {serviceId: SV-3853}
    - cancelBooking: {bookingId: BK-40715, refundTo: card}
