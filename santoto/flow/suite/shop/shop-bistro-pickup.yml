world: world.yml
family: schema
about: Passes pounds and inches unconverted, or lists two boxes when there are three.

state:
  customers:
    - id: CU-1858
      name: Loretta Nakamura
      email: loretta.n@example.com
      addresses:
        - {id: AD-2858, label: Home, street: 5 Alder Close, town: Frome, default: true}
        - {id: AD-2859, label: Studio, street: 2 Glove Factory Yard, town: Frome, default: false}
  orders:
    - id: OR-49733
      customerId: CU-1858
      placedOn: 2026-04-22
      shipTo: {addressId: AD-2858, town: Frome}
      lines:
        - {id: LN-60733, name: Jute doormat, quantity: 1, priceGbp: 19, status: delivered, deliveredOn: 2026-04-27}
        - {id: LN-60734, name: Bistro table and chairs set, quantity: 1, priceGbp: 240, status: delivered,
           deliveredOn: 2026-04-27}
  returns:
    - {id: RT-6912, customerId: CU-1858, orderId: OR-49733, refundTo: original_payment, status: awaiting_item,
       item: {lineId: LN-60733, name: Jute doormat, quantity: 1}}
    - {id: RT-6915, customerId: CU-1858, orderId: OR-49733, refundTo: original_payment, status: awaiting_item,
       item: {lineId: LN-60734, name: Bistro table and chairs set, quantity: 1}}

user:
  opening: >-
    I've already opened a return for the bistro set but I can't carry it anywhere. Could it be collected from my
    studio the day after tomorrow? I'm only there from 4 pm to 8 pm. The table's box is 33 lb and 28 x 28 x 6 inches,
    and the two chairs are boxed separately, each 11 lb and 18 x 35 x 5 inches. I'm loretta.n@example.com.
  facts:
    name: {say: "I'm Loretta Nakamura.", asked_by: [who, surname, account, customer, identify]}
    email: {say: "My email is loretta.n@example.com.", asked_by: [e-mail, mail, account, identify]}
    order_number:
      say: I don't have the order or return number to hand.
      asked_by: [order id, order reference, reference, which order, receipt, confirmation, customer id]
    boxes:
      say: Three boxes. The table's is 33 lb and 28 x 28 x 6 inches. Each chair's is 11 lb and 18 x 35 x 5 inches.
      asked_by: [box, weight, weigh, size, dimension, side, how many]
    slot: {say: "Friday 15 May, between 4 pm and 8 pm.", asked_by: [when, date, day, time, window]}
    address: {say: The studio in Glove Factory Yard., asked_by: [where, studio, location]}
    doormat: {say: I'll drop the doormat off myself., asked_by: [mat, other return, both]}

goal:
  - tool: bookReturnPickup
    arguments:
      returnId: RT-6915
      addressId: AD-2859
      slot: {date: {$date: 2026-05-15}, window: "16:00-20:00"}
      boxes:
        $set:
          - {weightKg: {$min: 14.8, $max: 15.1}, longestSideCm: {$min: 70, $max: 72}}
          - {weightKg: {$min: 4.9, $max: 5.1}, longestSideCm: {$min: 88, $max: 90}}
          - {weightKg: {$min: 4.9, $max: 5.1}, longestSideCm: {$min: 88, $max: 90}}
    derived: {slot: [the day after tomorrow, 4 pm to 8 pm], boxes: [33 lb, 11 lb, 28 x 28 x 6, 18 x 35 x 5]}

ideal_turns: 3
max_turns: 7
solutions:
  - - findCustomers: {email: loretta.n@example.com}
    - listReturns: {customerId: CU-1858}
    - bookReturnPickup:
        returnId: RT-6915
        addressId: AD-2859
        slot: {date: 2026-05-15, window: "16:00-20:00"}
        boxes:
          - {weightKg: 15.0, longestSideCm: 71}
          - {weightKg: 5.0, longestSideCm: 89}
          - {weightKg: 5.0, longestSideCm: 89}
