world: world.yml
family: nested
about: Ordering a charger by guesswork, or the tablet's, when the part number lies deep in the laptop's record.

state:
  employees:
    - id: EMP-2216
      name: Idris Fairweather
      email: idris.fairweather@example.com
      site: Glasgow
      job: {title: Data Engineer, contract: permanent, managerId: EMP-1342}
      equipment:
        - {tag: AST-50731, type: tablet, model: Corvid Slate,
           specs: {power: {batteryWh: 38, charger: {part: CV65C}}}}
        - {tag: AST-50864, type: laptop, model: Corvid Forge 16,
           specs: {memoryGb: 64, power: {batteryWh: 96, charger: {part: CV140B}}}}

user:
  opening: >-
    Idris Fairweather here. I left my laptop charger on the train and it's gone for good. Can you order me a new one?
  facts:
    name: {say: "I'm Idris Fairweather.", asked_by: [who, yourself, identify, organiser, organizer]}
    email: {say: "My email is idris.fairweather@example.com.", asked_by: [e-mail, mail, address]}
    laptop:
      say: It's my work laptop. I don't know the model or which charger it takes.
      asked_by: [model, device, charger, watt, wattage, connector, type]
    site: {say: Send it to my own office in Glasgow., asked_by: [office, where, deliver, delivery, location]}
    reference: {say: "I don't have any ids or reference numbers to hand.", asked_by: [id, number, code, tag]}

goal:
  - tool: orderEquipment
    arguments: {employeeId: EMP-2216, itemId: ITM-9125, site: Glasgow}

ideal_turns: 2
max_turns: 7
solutions:
  - - - findEmployees: {name: Idris Fairweather}
      - listCatalogue: {category: charger}
    - orderEquipment: {employeeId: EMP-2216, itemId: ITM-9125, site: Glasgow}
