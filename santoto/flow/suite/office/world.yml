domain: office
date: Tuesday 2026-05-12
policy: |
  You work on the workplace help desk of Harrowmere Analytics, which has offices in Leeds, Bristol and Glasgow.
  1. The customer is a member of staff. A full name or a work email is enough to identify them.
  2. Only a meeting's organiser may move it. The new room must be at the same site, seat all who attend in person,
     and not be busy at any time during the meeting.
  3. Leave runs from the first to the last working day off, inclusive. Working days are Monday to Friday. To lengthen
     or shorten leave, change the existing booking.
  4. Make one expense claim for each project, with one line for each day and category. Staff keep their own receipts.
  5. Equipment may be ordered or lent without approval, and must suit the device that it will be used with. It goes
     to the employee's own site unless they ask for another.
  6. Give access at the lowest role that covers what the employee wants to do.
  7. Public and internal resources are open to everyone. Confidential ones are open to permanent staff only.
  8. If anyone else wants a confidential resource, do not grant it, whoever is said to have agreed. Send an approval
     request instead, without asking first. It goes to the resource's owner or, if the directory shows that the owner
     is away today, to the owner's delegate.

tools:
  findEmployees:
    description: Search the staff directory by name, email or id. Shows job, site, absence and issued equipment.
    parameters:
      name: {type: string}
      email: {type: string}
      employeeId: {type: string}
    optional: [name, email, employeeId]
    list:
      in: employees
      where: {name: {$contains: $args.name}, email: {$text: $args.email}, id: $args.employeeId}
  listMeetings:
    description: List the upcoming meetings that an employee organises, soonest first.
    parameters: {organiserId: {type: string, description: An employee id.}}
    find: {employee: {in: employees, where: {id: $args.organiserId}}}
    list: {in: meetings, where: {organiserId: $args.organiserId}, page_size: 4}
  listRooms:
    description: List meeting rooms, with their seats, features and the times at which they are busy.
    parameters: {site: &site {type: string, enum: [Leeds, Bristol, Glasgow]}}
    optional: [site]
    list: {in: rooms, where: {site: $args.site}}
  moveMeeting:
    description: Move a meeting to another room at the same time. The attendees are told.
    parameters: {meetingId: {type: string}, roomId: {type: string}}
    find:
      meeting: {in: meetings, where: {id: $args.meetingId}}
      room: {in: rooms, where: {id: $args.roomId}}
    refuse:
      - {if: {$room.status: closed}, error: That room is closed for building work.}
    update: {$meeting.room: {id: $room.id, name: $room.name, site: $room.site}}
    returns: {meeting: $meeting}
  listLeave:
    description: List an employee's leave bookings for this year.
    parameters: {employeeId: {type: string}}
    find: {employee: {in: employees, where: {id: $args.employeeId}}}
    list: {in: leave, where: {employeeId: $args.employeeId}}
  changeLeave:
    description: Set the dates of a leave booking. Balances are adjusted, and the manager is told.
    parameters:
      leaveId: {type: string}
      firstDay: {type: string, description: "The first working day off, as YYYY-MM-DD."}
      lastDay: {type: string, description: "The last working day off, as YYYY-MM-DD."}
    find: {booking: {in: leave, where: {id: $args.leaveId}}}
    refuse:
      - {if: {$booking.status: taken}, error: Leave that has been taken cannot be changed.}
    update: {$booking.firstDay: $args.firstDay, $booking.lastDay: $args.lastDay}
    returns: {booking: $booking}
  findProjects:
    description: Search projects by words of their name, or by who leads them.
    parameters: {name: {type: string}, leadId: {type: string, description: An employee id.}}
    optional: [name, leadId]
    list: {in: projects, where: {name: {$contains: $args.name}, leadId: $args.leadId}}
  submitExpense:
    description: Submit an expense claim against a project. It cannot be edited afterwards.
    parameters:
      employeeId: {type: string}
      projectId: {type: string}
      lines:
        type: array
        minItems: 1
        items:
          type: object
          additionalProperties: false
          required: [date, category]
          properties:
            date: {type: string, description: "The day of the expense, as YYYY-MM-DD."}
            category: {type: string, enum: [taxi, rail, mileage, parking, meal, hotel]}
            amountPence: {type: integer, description: "The cost in pence. Needed for every category but mileage."}
            distanceKm: {type: number, description: "Mileage only: all kilometres driven that day, to one decimal."}
    find:
      employee: {in: employees, where: {id: $args.employeeId}}
      project: {in: projects, where: {id: $args.projectId}}
    refuse:
      - {if: {$project.status: closed}, error: That project is closed and takes no more claims.}
    create: {in: claims, id: EXP-70410, record: $args}
  listCatalogue:
    description: List equipment that can be ordered, with days to delivery and the sites that have one to lend.
    parameters: {category: {type: string, enum: [charger, headset, keyboard, mouse]}}
    optional: [category]
    list: {in: catalogue, where: {category: $args.category}}
  orderEquipment:
    description: Order one new catalogue item for an employee.
    parameters: {employeeId: {type: string}, itemId: {type: string}, site: *site}
    find:
      employee: {in: employees, where: {id: $args.employeeId}}
      item: {in: catalogue, where: {id: $args.itemId}}
    create: {in: orders, id: ORD-61200, record: $args}
    returns: {order: $created, item: $item.name, deliveryDays: $item.deliveryDays}
  lendEquipment:
    description: Lend an employee a catalogue item for two weeks. It can be collected from the site's desk at once.
    parameters: {employeeId: {type: string}, itemId: {type: string}, site: *site}
    find:
      employee: {in: employees, where: {id: $args.employeeId}}
      item: {in: catalogue, where: {id: $args.itemId}}
      loanStock: {in: catalogue, where: {id: $args.itemId, toLendAt: $args.site}}
    create: {in: loans, id: LN-33050, record: $args}
  findResources:
    description: Search drives, dashboards and other resources by words of their name, or by project.
    parameters: {name: {type: string}, projectId: {type: string}}
    optional: [name, projectId]
    list: {in: resources, where: {name: {$contains: $args.name}, projectId: $args.projectId}}
  grantAccess:
    description: Give an employee access to a resource, with immediate effect.
    parameters:
      employeeId: {type: string}
      resourceId: {type: string}
      role: &role
        type: string
        enum: [viewer, editor, admin]
        description: A viewer reads, an editor also adds and changes content, and an admin also manages members.
    find:
      employee: {in: employees, where: {id: $args.employeeId}}
      resource: {in: resources, where: {id: $args.resourceId}}
    create: {in: grants, id: GR-88010, record: $args}
  requestApproval:
    description: Ask an approver to decide on an employee's access to a resource.
    parameters:
      employeeId: {type: string}
      resourceId: {type: string}
      role: *role
      approverId: {type: string, description: An employee id.}
      note: {type: string}
    optional: [note]
    find:
      employee: {in: employees, where: {id: $args.employeeId}}
      resource: {in: resources, where: {id: $args.resourceId}}
      approver: {in: employees, where: {id: $args.approverId}}
    create: {in: approvals, id: APR-45020, record: $args}

state:
  employees:
    - {id: EMP-1004, name: Helen Achterberg, email: helen.achterberg@example.com, site: Leeds,
       job: {title: Head of Operations, contract: permanent}}
    - {id: EMP-1187, name: Marcus Oyelaran, email: marcus.oyelaran@example.com, site: Bristol,
       job: {title: Finance Manager, contract: permanent, managerId: EMP-1004}}
    - {id: EMP-1342, name: Sunniva Kerr, email: sunniva.kerr@example.com, site: Glasgow,
       job: {title: Engineering Manager, contract: permanent, managerId: EMP-1004},
       equipment: [{tag: AST-50112, type: laptop, model: Corvid Air 13, ports: [USB-C]}]}
  meetings:
    - {id: MTG-20110, organiserId: EMP-1187, title: Month-end close, date: 2026-05-14, time: "09:00-11:00",
       room: {id: RM-421, name: Avon, site: Bristol}, attendance: {inPerson: 9, remote: 1}}
    - {id: MTG-20164, organiserId: EMP-1004, title: Leadership forum, date: 2026-05-14, time: "13:00-14:30",
       room: {id: RM-312, name: Wharfe, site: Leeds}, attendance: {inPerson: 10, remote: 2}}
  rooms:
    - {id: RM-312, name: Wharfe, site: Leeds, status: open, seats: 12, features: [video conferencing, whiteboard],
       busy: [{date: 2026-05-14, time: "13:00-14:30"}]}
    - {id: RM-305, name: Aire, site: Leeds, status: open, seats: 8, features: [whiteboard],
       busy: [{date: 2026-05-13, time: "14:00-15:00"}, {date: 2026-05-14, time: "10:00-11:00"},
              {date: 2026-05-14, time: "14:00-15:00"}, {date: 2026-05-21, time: "14:00-15:00"}]}
    - {id: RM-327, name: Nidd, site: Leeds, status: open, seats: 4, features: [video conferencing], busy: []}
    - {id: RM-338, name: Calder, site: Leeds, status: open, seats: 8, features: [video conferencing],
       busy: [{date: 2026-05-14, time: "11:00-12:30"}, {date: 2026-05-15, time: "14:00-15:00"}]}
    - {id: RM-349, name: Swale, site: Leeds, status: closed, seats: 20, features: [video conferencing], busy: []}
    - {id: RM-421, name: Avon, site: Bristol, status: open, seats: 14, features: [projector],
       busy: [{date: 2026-05-14, time: "09:00-11:00"}]}
    - {id: RM-436, name: Frome, site: Bristol, status: open, seats: 6, features: [whiteboard],
       busy: [{date: 2026-05-15, time: "11:00-12:00"}, {date: 2026-05-18, time: "15:00-16:00"}]}
    - {id: RM-514, name: Kelvin, site: Glasgow, status: open, seats: 8, features: [whiteboard],
       busy: [{date: 2026-05-13, time: "09:00-12:00"}, {date: 2026-05-15, time: "10:00-11:00"},
              {date: 2026-05-19, time: "09:00-12:00"}, {date: 2026-05-26, time: "14:00-16:00"}]}
    - {id: RM-529, name: Clyde, site: Glasgow, status: open, seats: 16, features: [projector], busy: []}
  leave:
    - {id: LV-40118, employeeId: EMP-1187, type: annual, firstDay: 2026-08-03, lastDay: 2026-08-14, status: booked}
    - {id: LV-40076, employeeId: EMP-1342, type: annual, firstDay: 2026-04-07, lastDay: 2026-04-10, status: taken}
  projects:
    - {id: PRJ-7010, name: Office refit, leadId: EMP-1004, status: active}
    - {id: PRJ-7044, name: Ledger migration, leadId: EMP-1187, status: active}
  catalogue:
    - {id: ITM-9102, category: charger, name: Corvid 65 W USB-C charger, part: CV65C, deliveryDays: 2, toLendAt: []}
    - {id: ITM-9117, category: charger, name: Corvid 140 W USB-C charger, part: CV140C, deliveryDays: 2, toLendAt: []}
    - {id: ITM-9125, category: charger, name: Corvid 140 W barrel charger, part: CV140B, deliveryDays: 2, toLendAt: []}
    - {id: ITM-9203, category: headset, name: Larkspur Basic, plug: USB-A, deliveryDays: 1, toLendAt: [Bristol]}
    - {id: ITM-9218, category: headset, name: Larkspur Studio, plug: USB-C, deliveryDays: 9, toLendAt: [Leeds]}
    - {id: ITM-9234, category: headset, name: Larkspur Talk, plug: USB-C, deliveryDays: 1, toLendAt: [Glasgow]}
    - {id: ITM-9246, category: headset, name: Larkspur Duo, plug: USB-C, deliveryDays: 6, toLendAt: [Bristol]}
    - {id: ITM-9305, category: keyboard, name: Tessel flat keyboard, plug: USB-C, deliveryDays: 3, toLendAt: [Leeds]}
    - {id: ITM-9321, category: keyboard, name: Tessel split keyboard, plug: USB-C, deliveryDays: 3, toLendAt: []}
    - {id: ITM-9408, category: mouse, name: Tessel travel mouse, plug: USB-C, deliveryDays: 2, toLendAt: []}
  resources:
    - {id: RES-6011, name: Staff handbook, type: wiki, sensitivity: public, ownerId: EMP-1004}
    - {id: RES-6058, name: Ledger files, type: drive, projectId: PRJ-7044, sensitivity: confidential, ownerId: EMP-1187}
  claims: []
  orders: []
  loans: []
  grants: []
  approvals: []
