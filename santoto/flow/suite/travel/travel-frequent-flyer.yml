world: world.yml
family: nested
about: Takes the number for the selling airline, or the partner's, from the saved travellers.

state:
  customers:
    - id: CU-2301
      name: Niamh Corrigan
      email: niamh.corrigan@example.com
      savedTravellers:
        - name: Declan Corrigan
          loyalty: [{airline: Tramonta Air, membership: {number: FF-661204, tier: Blue}}]
        - name: Niamh Corrigan
          loyalty:
            - {airline: Albatra Airways, membership: {number: FF-304871, tier: Silver}}
            - {airline: Tramonta Air, membership: {number: FF-661958, tier: Blue}}
  bookings:
    - id: BK-31508
      customerId: CU-2301
      type: flight
      title: Dublin (DUB) to Rome (FCO)
      date: 2026-05-22
      status: confirmed
      fare: Flex
      journey:
        serviceId: SV-3142
        carrier: Albatra Airways
        codeshare: {soldBy: Albatra Airways, operatedBy: Tramonta Air}
        departs: "2026-05-22T09:15+01:00"
        arrives: "2026-05-22T13:20+02:00"
      passengers:
        - {id: PX-5231, name: Declan Corrigan, age: 44}
        - {id: PX-5232, name: Niamh Corrigan, age: 41}
  services:
    - {id: SV-3142, mode: flight, carrier: Albatra Airways, from: Dublin (DUB), to: Rome (FCO),
       date: 2026-05-22, departs: "2026-05-22T09:15+01:00", arrives: "2026-05-22T13:20+02:00",
       stops: 0, status: on time, operatedBy: Tramonta Air}

user:
  opening: >-
    Hi, Niamh Corrigan here. I forgot to put my frequent flyer number on BK-31508. It's saved in my profile, can you
    add it? Just mine, Declan's not bothered.
  facts:
    reference:
      say: It's BK-31508.
      asked_by: [ref, booking number, booking ID, confirmation, code, customer ID, customer number]
    name: {say: I'm Niamh Corrigan., asked_by: [who, surname, account, customer, passenger, traveller]}
    email: {say: It's niamh.corrigan@example.com., asked_by: [e-mail, mail, account, contact]}
    programme:
      say: I don't know them by heart. Use whichever one in my profile is right for this flight.
      asked_by: [program, frequent flyer, loyalty, airline, membership]

goal:
  - tool: updatePassenger
    arguments: {bookingId: BK-31508, passengerId: PX-5232, frequentFlyerNumber: FF-661958, passport: {$absent: true}}

ideal_turns: 3
max_turns: 7
solutions:
  - - getBooking: {bookingId: BK-31508}
    - findCustomers: {customerId: CU-2301}
    - updatePassenger: {bookingId: BK-31508, passengerId: PX-5232, frequentFlyerNumber: FF-661958}
