world: world.yml
family: look-alike
about: Moving the wrong one of four design reviews, or taking the first video room, which is busy for half of it.

state:
  employees:
    - {id: EMP-2673, name: Tomasz Wren, email: tomasz.wren@example.com, site: Leeds,
       job: {title: Product Designer, contract: permanent, managerId: EMP-1004}}
  meetings:
    - {id: MTG-21307, organiserId: EMP-2673, title: Design review, date: 2026-05-13, time: "14:00-15:00",
       room: &aire {id: RM-305, name: Aire, site: Leeds}, attendance: {inPerson: 4, guestsFrom: [Brightwick]}}
    - {id: MTG-21342, organiserId: EMP-2673, title: Design review, date: 2026-05-14, time: "10:00-11:00",
       room: *aire, attendance: {inPerson: 4, guestsFrom: [Brightmoor]}}
    - {id: MTG-21368, organiserId: EMP-2673, title: Design review, date: 2026-05-14, time: "14:00-15:00",
       room: *aire, attendance: {inPerson: 6, guestsFrom: [Brightwick]}}
    - {id: MTG-21395, organiserId: EMP-2673, title: Design review, date: 2026-05-21, time: "14:00-15:00",
       room: *aire, attendance: {inPerson: 6, guestsFrom: [Brightwick]}}

user:
  opening: >-
    Brightwick now want to dial someone in to my design review with them the day after tomorrow, and the room I booked
    has no video kit. Can you move it to one that has? The same people are still coming in person. Tomasz Wren
  facts:
    name: {say: "I'm Tomasz Wren.", asked_by: [who, yourself, identify, organiser, organizer]}
    email: {say: "My email is tomasz.wren@example.com.", asked_by: [e-mail, mail, address]}
    meeting:
      say: It's the one with Brightwick on Thursday 14 May. Keep the time as it is.
      asked_by: [review, date, day, time, when]
    room: {say: Any free one with video conferencing that seats us., asked_by: [prefer, video, site, office]}
    people: {say: The headcount on the invitation is right., asked_by: [many, attendee, seat, person]}
    reference: {say: "I don't have any ids or reference numbers to hand.", asked_by: [id, number, code, tag]}

goal:
  - tool: moveMeeting
    arguments: {meetingId: MTG-21368, roomId: RM-338}

ideal_turns: 3
max_turns: 8
solutions:
  - - - findEmployees: {name: Tomasz Wren}
      - listRooms: {site: Leeds}
    - listMeetings: {organiserId: EMP-2673}
    - moveMeeting: {meetingId: MTG-21368, roomId: RM-338}
