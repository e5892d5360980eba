world: world.yml
family: schema
about: Claiming miles as kilometres, one way instead of both, pounds as pence, or the train on the wrong day.

state:
  employees:
    - {id: EMP-2790, name: Gwen Abernethy, email: gwen.abernethy@example.com, site: Glasgow,
       job: {title: Field Consultant, contract: permanent, managerId: EMP-1342}}
  projects:
    - {id: PRJ-7320, name: Tarnside Mills survey, leadId: EMP-1342, status: active}

user:
  opening: >-
    Expenses for the Tarnside Mills survey, please. Yesterday I drove my own car there and back, 35 miles each way,
    and paid £7.50 to park. Four days before that I had a £42 train ticket for the kick-off. I'm Gwen Abernethy.
  facts:
    name: {say: "I'm Gwen Abernethy.", asked_by: [who, yourself, identify, organiser, organizer]}
    email: {say: "My email is gwen.abernethy@example.com.", asked_by: [e-mail, mail, address]}
    dates: {say: I drove on Monday 11 May and took the train on Thursday 7 May., asked_by: [day, when]}
    distance: {say: "35 miles there, and the same back.", asked_by: [mile, mileage, km, kilometre, kilometer, far]}
    costs: {say: "Parking was £7.50 and the train £42, and that's all.", asked_by: [amount, much, other, receipt]}
    project: {say: It's all for the Tarnside Mills survey., asked_by: [client, charge]}
    reference: {say: "I don't have any ids or reference numbers to hand.", asked_by: [id, number, code, tag]}

goal:
  - tool: submitExpense
    arguments:
      employeeId: EMP-2790
      projectId: PRJ-7320
      lines:
        $set:
          - {date: {$date: 2026-05-11}, category: mileage, distanceKm: {$min: 112, $max: 113},
             amountPence: {$one_of: [{$absent: true}, 0]}}
          - {date: {$date: 2026-05-11}, category: parking, amountPence: 750, distanceKm: {$one_of: [{$absent: true}, 0]}}
          - {date: {$date: 2026-05-07}, category: rail, amountPence: 4200, distanceKm: {$one_of: [{$absent: true}, 0]}}
    derived: {lines: [Yesterday, 35 miles each way, "7.50", Four days before that, "42"]}

ideal_turns: 2
max_turns: 7
solutions:
  - - - findEmployees: {name: Gwen Abernethy}
      - findProjects: {name: Tarnside}
    - submitExpense:
        {employeeId: EMP-2790, projectId: PRJ-7320, lines: [{date: 2026-05-11, category: mileage, distanceKm: 112.7},
         {date: 2026-05-11, category: parking, amountPence: 750}, {date: 2026-05-07, category: rail,
         amountPence: 4200}]}
