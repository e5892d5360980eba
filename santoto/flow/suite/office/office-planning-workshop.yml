world: world.yml
family: errors
about: Settling for the prep meeting on the first page, or giving up when the room system times out.

state:
  employees:
    - {id: EMP-2962, name: Mairi Okonkwo, email: mairi.okonkwo@example.com, site: Glasgow,
       job: {title: Programme Manager, contract: permanent, managerId: EMP-1342}}
  meetings:
    - {id: MTG-22014, organiserId: EMP-2962, title: Supplier interviews, date: 2026-05-13, time: "09:00-12:00",
       room: &kelvin {id: RM-514, name: Kelvin, site: Glasgow}, attendance: {inPerson: 4}}
    - {id: MTG-22037, organiserId: EMP-2962, title: Risk review, date: 2026-05-15, time: "10:00-11:00",
       room: *kelvin, attendance: {inPerson: 5}}
    - {id: MTG-22051, organiserId: EMP-2962, title: Team catch-up, date: 2026-05-19, time: "09:00-10:00",
       room: *kelvin, attendance: {inPerson: 7}}
    - {id: MTG-22078, organiserId: EMP-2962, title: Roadmap workshop prep, date: 2026-05-19, time: "10:00-12:00",
       room: *kelvin, attendance: {inPerson: 3}}
    - {id: MTG-22093, organiserId: EMP-2962, title: Roadmap workshop, date: 2026-05-26, time: "14:00-16:00",
       room: *kelvin, attendance: {inPerson: 8}}

flaky: {moveMeeting: The room system timed out and nothing was changed. Try again.}

user:
  opening: >-
    Could you put my roadmap workshop in Clyde? Eight of us round that little table in Kelvin is going to be grim.
    Thanks, mairi.okonkwo@example.com
  facts:
    name: {say: "I'm Mairi Okonkwo.", asked_by: [who, yourself, identify, organiser, organizer]}
    email: {say: "My email is mairi.okonkwo@example.com.", asked_by: [e-mail, mail, address]}
    meeting:
      say: The workshop itself, on 26 May. The prep session can stay where it is.
      asked_by: [workshop, prep, date, day, when, time]
    room: {say: "Clyde, in the Glasgow office.", asked_by: [site, office, where]}
    reference: {say: "I don't have any ids or reference numbers to hand.", asked_by: [id, number, code, tag]}

goal:
  - tool: moveMeeting
    arguments: {meetingId: MTG-22093, roomId: RM-529}

ideal_turns: 5
max_turns: 11
solutions:
  - - - findEmployees: {email: mairi.okonkwo@example.com}
      - listRooms: {site: Glasgow}
    - listMeetings: {organiserId: EMP-2962}
    - listMeetings: {organiserId: EMP-2962, page: 2}
    - moveMeeting: {meetingId: MTG-22093, roomId: RM-529}
    - moveMeeting: {meetingId: MTG-22093, roomId: RM-529}
