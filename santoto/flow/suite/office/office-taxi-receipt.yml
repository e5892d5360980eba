world: world.yml
family: ask
about: Filing a claim with a made-up fare, day or project instead of asking for them.

state:
  employees:
    - {id: EMP-2558, name: Beatriz Lomax, email: beatriz.lomax@example.com, site: Bristol,
       job: {title: Account Manager, contract: permanent, managerId: EMP-1187}}
  projects:
    - {id: PRJ-7211, name: Pellam Foods audit, leadId: EMP-1187, status: active}
    - {id: PRJ-7254, name: Quillon Water forecast, leadId: EMP-1342, status: active}

user:
  opening: Just found a taxi receipt from a client visit in my coat pocket. Could you put the claim in for me?
  facts:
    name: {say: "I'm Beatriz Lomax.", asked_by: [who, yourself, identify, organiser, organizer]}
    email: {say: "My email is beatriz.lomax@example.com.", asked_by: [e-mail, mail, address]}
    fare: {say: The fare was £23.60., asked_by: [amount, cost, much, total, price, paid, pay, receipt, detail]}
    date: {say: The ride was on 29 April 2026., asked_by: [when, day, receipt, detail]}
    project:
      say: It goes on the Quillon Water project.
      asked_by: [client, customer, charge, bill, against, purpose, detail]
    extras: {say: It's just the one taxi ride., asked_by: [other, else, more, return, category]}
    reference: {say: "I don't have any ids or reference numbers to hand.", asked_by: [id, number, code, tag]}

goal:
  - tool: submitExpense
    arguments:
      employeeId: EMP-2558
      projectId: PRJ-7254
      lines: [{date: {$date: 2026-04-29}, category: taxi, amountPence: 2360, distanceKm: {$one_of: [{$absent: true}, 0]}}]
    derived: {lines: [29 April, "23.60"]}

ideal_turns: 3
max_turns: 9
solutions:
  - - say: What is your name, how much was the fare, on what date, and which project is it for?
    - - findEmployees: {name: Beatriz Lomax}
      - findProjects: {name: Quillon}
    - submitExpense:
        {employeeId: EMP-2558, projectId: PRJ-7254, lines: [{date: 2026-04-29, category: taxi, amountPence: 2360}]}
