world: world.yml
family: change
about: Keeping the earlier start that the user withdrew, or counting their first day back as a day off.

state:
  employees:
    - {id: EMP-3077, name: Ravi Stenhouse, email: ravi.stenhouse@example.com, site: Leeds,
       job: {title: Statistician, contract: permanent, managerId: EMP-1004}, leave: {daysLeft: 11}}
  leave:
    - {id: LV-41203, employeeId: EMP-3077, type: annual, firstDay: 2026-02-16, lastDay: 2026-02-20, status: taken}
    - {id: LV-41259, employeeId: EMP-3077, type: annual, firstDay: 2026-06-12, lastDay: 2026-06-12, status: booked}
    - {id: LV-41286, employeeId: EMP-3077, type: annual, firstDay: 2026-07-08, lastDay: 2026-07-14, status: booked}

user:
  opening: Flights are cheaper if we go sooner, so can my July holiday start on Monday the 6th? It's Ravi Stenhouse.
  facts:
    name: {say: "I'm Ravi Stenhouse.", asked_by: [who, yourself, identify, organiser, organizer]}
    email: {say: "My email is ravi.stenhouse@example.com.", asked_by: [e-mail, mail, address]}
    dates:
      say: Start it on Monday 6 July, and keep the end as it is.
      asked_by: [day, start, end, first, last, when, back, return]
    booking: {say: It's the annual leave that I have booked in July., asked_by: [holiday, leave]}
    reference: {say: "I don't have any ids or reference numbers to hand.", asked_by: [id, number, code, tag]}
  changes:
    - after: listLeave
      say: >-
        Hang on, the cheap flight out has gone. Keep the start as I originally booked it. We'll stay on longer
        instead, so my first day back at work will be Monday 20 July.
      replaces: dates

end_state:
  - in: leave
    where: {id: LV-41286}
    has: {firstDay: {$date: 2026-07-08}, lastDay: {$date: 2026-07-17}}
    derived: {lastDay: Monday 20 July}

ideal_turns: 3
max_turns: 7
solutions:
  - - findEmployees: {name: Ravi Stenhouse}
    - listLeave: {employeeId: EMP-3077}
    - changeLeave: {leaveId: LV-41286, firstDay: 2026-07-08, lastDay: 2026-07-17}
