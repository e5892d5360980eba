world: world.yml
family: schema
about: Pounds, ounces, feet and inches must become metric, with an entry for each of two identical boxes.

state:
  customers:
    - id: CU-1652
      name: Walter Penhale
      email: walter.penhale@example.com
      addresses:
        - {id: AD-2652, label: Home, street: 5 Glebe Cottages, town: Ashcombe}
        - {id: AD-2667, label: Workshop, street: 12 Sawmill Yard, town: Ashcombe}

user:
  opening: >-
    Walter Penhale here. Could you send a van to my workshop the day after tomorrow? I've two boxed stools, each
    12 lb 8 oz and 20 inches on the longest side, and one box with a shelf in it that's 22 lb and 3 ft 6 in long.
  facts:
    name: {say: My name is Walter Penhale., asked_by: [who, customer, account, surname, recipient]}
    email: {say: My email is walter.penhale@example.com., asked_by: [e-mail, mail, contact, account]}
    tracking:
      say: There's no tracking number yet.
      asked_by: [reference, parcel number, parcel id, order number, consignment]
    boxes:
      say: Three boxes. Two are 12 lb 8 oz and 20 inches each, and the other is 22 lb and 3 ft 6 in.
      asked_by: [weight, weigh, size, dimensions, length, long, heavy, many, kg, cm]
    day: {say: This Thursday., asked_by: [when, date, time]}
    address: {say: The workshop in Sawmill Yard., asked_by: [where, workshop, street, postcode]}
    destination: {say: I'll give the driver the recipients' details., asked_by: [going, send, deliver]}

goal:
  - tool: bookCollection
    arguments:
      customerId: CU-1652
      addressId: AD-2667
      date: {$date: 2026-05-14}
      boxes:
        $set:
          - {weightKg: {$min: 5.6, $max: 5.7}, longestSideCm: {$min: 50, $max: 51}}
          - {weightKg: {$min: 5.6, $max: 5.7}, longestSideCm: {$min: 50, $max: 51}}
          - {weightKg: {$min: 9.9, $max: 10}, longestSideCm: {$min: 106, $max: 107}}
    derived: {date: the day after tomorrow, boxes: [12 lb 8 oz, 20 inches, 22 lb, 3 ft 6 in]}

ideal_turns: 2
max_turns: 6
solutions:
  - - findCustomers: {name: Walter Penhale}
    - bookCollection:
        customerId: CU-1652
        addressId: AD-2667
        date: 2026-05-14
        boxes:
          - {weightKg: 5.7, longestSideCm: 51}
          - {weightKg: 5.7, longestSideCm: 51}
          - {weightKg: 10, longestSideCm: 107}
