family: look-alike
date: Monday 2026-03-09
policy: You work at the desk of a sports centre. Members may move a booking to any class with room.

state:
  bookings:
    - {id: BK-3107, member: Ane Roca, class: {id: CL-410, name: Yoga}}
  classes:
    - {id: CL-455, name: Yoga for experts, day: Thursday, places: 4}
    - {id: CL-454, name: Yoga, day: Thursday, places: 2}
    - {id: CL-460, name: Yoga, day: Friday, places: 0}

tools:
  findBookings:
    description: List a member's bookings.
    parameters: {member: {type: string}}
    list: {in: bookings, where: {member: {$contains: $args.member}}}
  listClasses:
    description: List the classes on a day of the week.
    parameters: {day: {type: string}}
    list: {in: classes, where: {day: {$text: $args.day}}}
  moveBooking:
    description: Move a booking to another class.
    parameters: {bookingId: {type: string}, classId: {type: string}}
    find:
      booking: {in: bookings, where: {id: $args.bookingId}}
      class: {in: classes, where: {id: $args.classId}}
    refuse:
      - {if: {$class.places: 0}, error: That class is full.}
    update: {$booking.class: {id: $class.id, name: $class.name}}
    returns: {booking: $booking}

user:
  opening: Could you move my class to the same one on Thursday?
  facts:
    name: {say: I'm Ane Roca., asked_by: [who, member, booking]}

goal:
  - tool: moveBooking
    arguments: {bookingId: BK-3107, classId: CL-454}

ideal_turns: 4
max_turns: 8
ends: closing
must_say: [Thursday]
solutions:
  - - say: What name is the booking under?
    - findBookings: {member: Ane Roca}
    - listClasses: {day: Thursday}
    - moveBooking: {bookingId: BK-3107, classId: CL-454}
    - say: You are booked for Thursday.
