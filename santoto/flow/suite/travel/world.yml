domain: travel
date: Tuesday 2026-05-12
policy: |
  You are the booking assistant of Wayfern Travel, which sells trains, flights, hotels and airport transfers.
  1. A booking reference, a full name or an email address is enough to identify a customer. Act only on bookings in
     that customer's account.
  2. Charges and fare differences go to the card on file. A customer's request is their consent to the charge.
  3. Timetables and bookings show local time at the place concerned, with its offset from UTC.
  4. To move a journey or a stay, change the existing booking. Do not cancel it and book again.
  5. A cancelled Flex booking is refunded to the card. A cancelled Saver booking is refunded as travel credit.
  6. Whatever the fare, if the carrier has cancelled the service or moved its departure by 3 hours or more, the refund
     must go to the card. Do this without asking, even if the customer asked for credit. Bookings show the times as
     sold, so check the service's current status before refunding a Saver journey.
  7. Sell the smallest bag allowance that covers the bag's weight.
  8. A frequent flyer number must be that passenger's own, in the programme of the airline that operates the flight.
  9. Never guess passport details. Take them from the customer.

tools:
  findCustomers:
    description: Find customer profiles, with their saved travellers. Give a name, an email address or a customer ID.
    parameters: {name: {type: string}, email: {type: string}, customerId: {type: string}}
    optional: [name, email, customerId]
    refuse:
      - if: {$args.name: {$absent: true}, $args.email: {$absent: true}, $args.customerId: {$absent: true}}
        error: Give a name, an email address or a customer ID.
    list:
      in: customers
      where: {name: {$contains: $args.name}, email: {$text: $args.email}, id: $args.customerId}
  listBookings:
    description: List a customer's past and future bookings in brief.
    parameters: {customerId: {type: string, description: Starts with CU-.}}
    find:
      customer: {in: customers, where: {id: $args.customerId}}
    list: {in: bookings, where: {customerId: $args.customerId}, fields: [id, type, title, date, status]}
  getBooking:
    description: Get a booking in full. A booking is one train journey, one flight or one hotel room.
    parameters: {bookingId: {type: string, description: "The booking reference, starting with BK-."}}
    find:
      booking: {in: bookings, where: {id: $args.bookingId}}
  searchDepartures:
    description: Search trains and flights on one day. Results come in pages.
    parameters:
      from: {type: string, description: City name.}
      to: {type: string, description: City name.}
      date: {type: string, description: "Local date of departure, YYYY-MM-DD."}
    list:
      in: services
      where: {from: {$contains: $args.from}, to: {$contains: $args.to}, date: {$date: $args.date}}
      fields: [id, mode, carrier, from, to, departs, arrives, stops, status]
      page_size: 4
  getService:
    description: Get the current times, status and seat map of a train or flight.
    parameters: {serviceId: {type: string, description: Starts with SV-.}}
    find:
      service: {in: services, where: {id: $args.serviceId}}
  searchHotels:
    description: List the hotels in a city, with their room types and nightly rates.
    parameters: {city: {type: string, description: City name only.}}
    list: {in: hotels, where: {city: {$contains: $args.city}}}
  assignSeat:
    description: Give a passenger a seat, releasing any that they held.
    parameters:
      bookingId: {type: string}
      passengerId: {type: string, description: Starts with PX-.}
      seat: {type: string, description: As written on the seat map.}
    find:
      booking: {in: bookings, where: {id: $args.bookingId}}
      passenger: {in: $booking.passengers, where: {id: $args.passengerId}}
      service: {in: services, where: {id: $booking.journey.serviceId}}
      seat: {in: $service.seats, where: {seat: {$text: $args.seat}}}
    refuse:
      - {if: {$seat.free: false}, error: That seat is taken.}
    update: {$passenger.seat: $seat.seat, $seat.free: false}
    returns: {bookingId: $booking.id, passenger: $passenger}
  addBag:
    description: Buy one checked bag for a passenger on a flight. Bags stay with the booking if it is rebooked.
    parameters:
      bookingId: {type: string}
      passengerId: {type: string, description: Starts with PX-.}
      allowanceKg: {type: integer, enum: [15, 23, 32], description: The weight limit in kilograms.}
    find:
      booking: {in: bookings, where: {id: $args.bookingId}}
      passenger: {in: $booking.passengers, where: {id: $args.passengerId}}
    refuse:
      - {if: {$booking.type: train}, error: Trains do not take checked bags.}
    create: {in: bags, id: BG-7001}
  updatePassenger:
    description: Set a passenger's passport or frequent flyer number on a booking. What is left out stays as it is.
    parameters:
      bookingId: {type: string}
      passengerId: {type: string, description: Starts with PX-.}
      frequentFlyerNumber: {type: string}
      passport:
        type: object
        properties:
          number: {type: string}
          country: {type: string, description: "Issuing country, as a two-letter ISO code."}
          expires: {type: string, description: YYYY-MM-DD.}
        required: [number, country, expires]
    optional: [frequentFlyerNumber, passport]
    find:
      booking: {in: bookings, where: {id: $args.bookingId}}
      passenger: {in: $booking.passengers, where: {id: $args.passengerId}}
    refuse:
      - if: {$args.frequentFlyerNumber: {$absent: true}, $args.passport: {$absent: true}}
        error: Give a passport or a frequent flyer number.
    update: {$passenger.frequentFlyerNumber: $args.frequentFlyerNumber, $passenger.passport: $args.passport}
    returns: {bookingId: $booking.id, passenger: $passenger}
  rebookJourney:
    description: Move a train or flight booking, with all its passengers, to another service. The reference is kept.
    parameters: {bookingId: {type: string}, serviceId: {type: string, description: The new service.}}
    find:
      booking: {in: bookings, where: {id: $args.bookingId}}
      service: {in: services, where: {id: $args.serviceId}}
    refuse:
      - {if: {$booking.type: hotel}, error: That is a hotel booking. Use changeHotelStay.}
      - {if: {$booking.status: {$not: confirmed}}, error: Only a confirmed booking can be moved.}
      - {if: {$service.status: {$one_of: [sold out, cancelled]}}, error: That service is not on sale.}
    update:
      $booking.date: $service.date
      $booking.journey:
        {serviceId: $service.id, from: $service.from, to: $service.to, departs: $service.departs,
         arrives: $service.arrives}
    returns: {booking: $booking}
  cancelBooking:
    description: Cancel a booking and refund it. This cannot be undone.
    parameters:
      bookingId: {type: string}
      refundTo: {type: string, enum: [card, travel_credit]}
    find:
      booking: {in: bookings, where: {id: $args.bookingId}}
    refuse:
      - {if: {$booking.status: {$not: confirmed}}, error: That booking is already cancelled or completed.}
    update: {$booking.status: cancelled, $booking.refundedTo: $args.refundTo}
  bookHotel:
    description: Book one hotel room.
    parameters:
      customerId: {type: string}
      roomTypeId: {type: string, description: Starts with RM-.}
      checkIn: {type: string, description: YYYY-MM-DD.}
      checkOut: {type: string, description: YYYY-MM-DD.}
    find:
      customer: {in: customers, where: {id: $args.customerId}}
      hotel: {in: hotels, where: {rooms.id: $args.roomTypeId}}
      room: {in: $hotel.rooms, where: {id: $args.roomTypeId}}
    refuse:
      - {if: {$args.checkOut: {$max: $args.checkIn}}, error: Check-out must be after check-in.}
    create:
      in: bookings
      id: BK-90001
      record:
        customerId: $customer.id
        type: hotel
        title: $hotel.name
        date: $args.checkIn
        status: confirmed
        stay: {hotelId: $hotel.id, room: $room, checkIn: $args.checkIn, checkOut: $args.checkOut}
  changeHotelStay:
    description: Change the dates of a hotel booking. Give both dates, even if one stays the same.
    parameters:
      bookingId: {type: string}
      checkIn: {type: string, description: YYYY-MM-DD.}
      checkOut: {type: string, description: YYYY-MM-DD.}
    find:
      booking: {in: bookings, where: {id: $args.bookingId}}
    refuse:
      - {if: {$booking.type: {$not: hotel}}, error: That is not a hotel booking.}
      - {if: {$booking.status: {$not: confirmed}}, error: Only a confirmed booking can be changed.}
      - {if: {$args.checkOut: {$max: $args.checkIn}}, error: Check-out must be after check-in.}
    update: {$booking.date: $args.checkIn, $booking.stay.checkIn: $args.checkIn, $booking.stay.checkOut: $args.checkOut}
  bookTransfer:
    description: Book a car from the arrival airport of a flight to a hotel.
    parameters:
      flightBookingId: {type: string}
      hotelId: {type: string, description: Starts with HT-.}
      pickupUtc:
        type: object
        description: When the driver meets the party, in UTC and not in local time.
        properties:
          date: {type: string, description: YYYY-MM-DD.}
          hour: {type: integer, minimum: 0, maximum: 23}
          minute: {type: integer, minimum: 0, maximum: 59}
        required: [date, hour, minute]
      party:
        type: object
        properties:
          adults: {type: integer, minimum: 1, description: People aged 12 or over.}
          children: {type: integer, minimum: 0, description: People under 12.}
        required: [adults, children]
    find:
      booking: {in: bookings, where: {id: $args.flightBookingId}}
      hotel: {in: hotels, where: {id: $args.hotelId}}
    refuse:
      - {if: {$booking.type: {$not: flight}}, error: A transfer needs a flight booking.}
    create: {in: transfers, id: TF-6001}

state:
  customers:
    - {id: CU-1180, name: Henrik Solvang, email: henrik.solvang@example.com}
    - {id: CU-1246, name: Amara Diallo, email: amara.diallo@example.com}
  bookings:
    - id: BK-20417
      customerId: CU-1180
      type: flight
      title: Oslo to Berlin
      date: 2026-05-27
      status: confirmed
      fare: Saver
      journey: {serviceId: SV-3015, departs: "2026-05-27T08:10+02:00", arrives: "2026-05-27T09:50+02:00"}
      passengers: [{id: PX-5012, name: Henrik Solvang, age: 52}]
    - id: BK-20962
      customerId: CU-1246
      type: hotel
      title: Hotel Lindenglanz, Berlin
      date: 2026-06-02
      status: confirmed
      fare: Flex
      stay: {hotelId: HT-410, room: {id: RM-4101, name: Standard double}, checkIn: 2026-06-02, checkOut: 2026-06-05}
  services:
    - {id: SV-3015, mode: flight, carrier: Skarven Air, from: Oslo (OSL), to: Berlin (BER), date: 2026-05-27,
       departs: "2026-05-27T08:10+02:00", arrives: "2026-05-27T09:50+02:00", stops: 0, status: on time,
       seats: [{seat: 7A, position: window, free: true}, {seat: 7B, position: aisle, free: false}]}
  hotels:
    - id: HT-410
      name: Hotel Lindenglanz
      city: Berlin
      rooms: [{id: RM-4101, name: Standard double, nightlyEur: 118}, {id: RM-4102, name: Suite, nightlyEur: 240}]
  bags: []
  transfers: []
