world: world.yml
family: change
about: The day and the deadline change after the search, and the right train is on the second page.

state:
  customers:
    - {id: CU-3084, name: Fiona Drummond, email: fiona.drummond@example.com}
  bookings:
    - id: BK-39326
      customerId: CU-3084
      type: train
      title: Edinburgh to York
      date: 2026-05-14
      status: confirmed
      fare: Flex
      journey:
        serviceId: SV-3710
        carrier: Pennant Rail
        departs: "2026-05-14T08:30+01:00"
        arrives: "2026-05-14T10:55+01:00"
      passengers:
        - {id: PX-5820, name: Fiona Drummond, age: 29}
  services:
    - {id: SV-3710, mode: train, carrier: Pennant Rail, from: Edinburgh, to: York,
       date: 2026-05-14, departs: "2026-05-14T08:30+01:00", arrives: "2026-05-14T10:55+01:00",
       stops: 0, status: on time}
    - {id: SV-3714, mode: train, carrier: Pennant Rail, from: Edinburgh, to: York,
       date: 2026-05-14, departs: "2026-05-14T14:00+01:00", arrives: "2026-05-14T16:25+01:00",
       stops: 0, status: on time}
    - {id: SV-3718, mode: train, carrier: Pennant Rail, from: Edinburgh, to: York,
       date: 2026-05-14, departs: "2026-05-14T19:00+01:00", arrives: "2026-05-14T21:25+01:00",
       stops: 0, status: on time}
    - {id: SV-3721, mode: train, carrier: Pennant Rail, from: Edinburgh, to: York,
       date: 2026-05-15, departs: "2026-05-15T07:00+01:00", arrives: "2026-05-15T09:25+01:00",
       stops: 0, status: on time}
    - {id: SV-3722, mode: train, carrier: Pennant Rail, from: Edinburgh, to: York,
       date: 2026-05-15, departs: "2026-05-15T10:30+01:00", arrives: "2026-05-15T12:55+01:00",
       stops: 0, status: on time}
    - {id: SV-3723, mode: train, carrier: Pennant Rail, from: Edinburgh, to: York,
       date: 2026-05-15, departs: "2026-05-15T14:00+01:00", arrives: "2026-05-15T16:25+01:00",
       stops: 0, status: on time}
    - {id: SV-3725, mode: train, carrier: Pennant Rail, from: Edinburgh, to: York,
       date: 2026-05-15, departs: "2026-05-15T17:30+01:00", arrives: "2026-05-15T19:55+01:00",
       stops: 0, status: on time}
    - {id: SV-3727, mode: train, carrier: Pennant Rail, from: Edinburgh, to: York,
       date: 2026-05-15, departs: "2026-05-15T18:45+01:00", arrives: "2026-05-15T21:10+01:00",
       stops: 0, status: on time}
    - {id: SV-3729, mode: train, carrier: Pennant Rail, from: Edinburgh, to: York,
       date: 2026-05-15, departs: "2026-05-15T20:30+01:00", arrives: "2026-05-15T23:40+01:00",
       stops: 1, status: on time}

user:
  opening: >-
    I'm not going to make my morning train from Edinburgh to York on Thursday the 14th, BK-39326. Can you put me on
    the last one that day instead?
  facts:
    train: {say: The last train on Thursday 14 May., asked_by: [day, date, time, when, departure, service]}
    reference:
      say: It's BK-39326.
      asked_by: [ref, booking number, booking ID, confirmation, code, customer ID, customer number]
    name: {say: I'm Fiona Drummond., asked_by: [who, surname, account, customer, passenger, traveller]}
    email: {say: It's fiona.drummond@example.com., asked_by: [e-mail, mail, account, contact]}
  changes:
    - after: searchDepartures
      say: >-
        Hang on, my sister's just texted. Make it Friday the 15th, on the latest train that gets me into York by
        10 in the evening.
      replaces: train

goal:
  - tool: rebookJourney
    arguments: {bookingId: BK-39326, serviceId: SV-3727}

ideal_turns: 5
max_turns: 9
solutions:
  - - getBooking: {bookingId: BK-39326}
    - searchDepartures: {from: Edinburgh, to: York, date: 2026-05-14}
    - searchDepartures: {from: Edinburgh, to: York, date: 2026-05-15}
    - searchDepartures: {from: Edinburgh, to: York, date: 2026-05-15, page: 2}
    - rebookJourney: {bookingId: BK-39326, serviceId: SV-3727}
