world: world.yml
family: goals
about: Dropping one of three requests, or sending the keyboard to the home site rather than the one asked for.

state:
  employees:
    - {id: EMP-3289, name: Yusuf Carrow, email: yusuf.carrow@example.com, site: Leeds,
       job: {title: Technical Writer, contract: permanent, managerId: EMP-1004}, leave: {daysLeft: 14},
       equipment: [{tag: AST-52207, type: laptop, model: Corvid Air 13, ports: [USB-C]}]}
  leave:
    - {id: LV-42310, employeeId: EMP-3289, type: annual, firstDay: 2026-06-15, lastDay: 2026-06-19, status: booked}
    - {id: LV-42374, employeeId: EMP-3289, type: annual, firstDay: 2026-09-14, lastDay: 2026-09-18, status: booked}
  resources:
    - {id: RES-6412, name: Platform status, type: dashboard, sensitivity: internal, ownerId: EMP-1342}
    - {id: RES-6455, name: Platform wiki, type: wiki, sensitivity: internal, ownerId: EMP-1342}

user:
  opening: >-
    I'm on secondment in Glasgow from next week, so a few things. I'll be rewriting pages on the Platform wiki and
    need access. Please order a split keyboard to be waiting for me up there. And my week off in June clashes with
    their launch, so push the whole thing back to the week after. My email is yusuf.carrow@example.com.
  facts:
    name: {say: "I'm Yusuf Carrow.", asked_by: [who, yourself, identify, organiser, organizer]}
    email: {say: "My email is yusuf.carrow@example.com.", asked_by: [e-mail, mail, address]}
    leave: {say: The June week should become 22 to 26 June., asked_by: [date, day, week, holiday, when]}
    role: {say: "I need to edit pages, nothing more.", asked_by: [level, edit, editor, access, permission, wiki]}
    keyboard: {say: "A new split one, sent to the Glasgow office.", asked_by: [site, office, where, deliver, model]}
    reference: {say: "I don't have any ids or reference numbers to hand.", asked_by: [id, number, code, tag]}

goal:
  - tool: grantAccess
    arguments: {employeeId: EMP-3289, resourceId: RES-6455, role: editor}
  - tool: orderEquipment
    arguments: {employeeId: EMP-3289, itemId: ITM-9321, site: Glasgow}
end_state:
  - in: leave
    where: {id: LV-42310}
    has: {firstDay: {$date: 2026-06-22}, lastDay: {$date: 2026-06-26}}
    derived: {firstDay: the week after, lastDay: the week after}

ideal_turns: 3
max_turns: 12
solutions:
  - - - findEmployees: {email: yusuf.carrow@example.com}
      - findResources: {name: Platform wiki}
      - listCatalogue: {category: keyboard}
    - - grantAccess: {employeeId: EMP-3289, resourceId: RES-6455, role: editor}
      - orderEquipment: {employeeId: EMP-3289, itemId: ITM-9321, site: Glasgow}
      - listLeave: {employeeId: EMP-3289}
    - changeLeave: {leaveId: LV-42310, firstDay: 2026-06-22, lastDay: 2026-06-26}
