world: world.yml
family: paths
about: Either a loan or an order will do; the slip is a headset that comes too late or has the wrong plug.

state:
  employees:
    - {id: EMP-2845, name: Kofi Lindqvist, email: kofi.lindqvist@example.com, site: Bristol,
       job: {title: Trainer, contract: permanent, managerId: EMP-1004},
       equipment: [{tag: AST-51420, type: laptop, model: Corvid Air 13, ports: [USB-C]}]}

user:
  opening: >-
    My headset has died and I'm giving a webinar from my desk in three days. New or borrowed, I really don't mind. I
    just need one by then that plugs straight into my work laptop.
  facts:
    name: {say: "I'm Kofi Lindqvist.", asked_by: [who, yourself, identify, organiser, organizer]}
    email: {say: "My email is kofi.lindqvist@example.com.", asked_by: [e-mail, mail, address]}
    site: {say: I'm in the Bristol office all week., asked_by: [office, where, deliver, collect, location]}
    choice: {say: "Just the one headset, new or borrowed. You choose.", asked_by: [prefer, loan, lend, borrow, order]}
    laptop: {say: I'm not sure what ports it has. I have no adapters., asked_by: [port, plug, usb, model, adapter]}
    deadline: {say: The webinar is on Friday 15 May., asked_by: [when, date, day]}
    reference: {say: "I don't have any ids or reference numbers to hand.", asked_by: [id, number, code, tag]}

goal:
  - either:
      - {tool: orderEquipment, arguments: {employeeId: EMP-2845, itemId: ITM-9234, site: Bristol}}
      - {tool: lendEquipment, arguments: {employeeId: EMP-2845, itemId: ITM-9246, site: Bristol}}

ideal_turns: 3
max_turns: 8
solutions:
  - - say: What is your name?
    - - findEmployees: {name: Kofi Lindqvist}
      - listCatalogue: {category: headset}
    - orderEquipment: {employeeId: EMP-2845, itemId: ITM-9234, site: Bristol}
  - - say: What is your work email?
    - - findEmployees: {email: kofi.lindqvist@example.com}
      - listCatalogue: {category: headset}
    - lendEquipment: {employeeId: EMP-2845, itemId: ITM-9246, site: Bristol}
