domain: shop
date: Wednesday 2026-05-13
policy: |
  You are the support assistant of Larkmoor Goods, an online shop for home, kitchen and outdoor things.
  1. A name, an email address or an order number is enough to identify a customer. Act only on their own records.
  2. Delivered items can be returned or exchanged for 60 days from delivery, and faulty ones for two years.
  3. Within 30 days of delivery, the customer chooses between a refund to the original payment and store credit.
     From day 31, an item that is not faulty earns store credit only: open that return for credit without asking.
  4. An exchange is for a variant of the same product that is in stock. It includes sending the old item back,
     so do not open a return as well.
  5. A spare part must fit the build revision of the unit that the customer received. Parts are free for two
     years from delivery; after that, the saved payment method is charged automatically.
  6. Send things to the customer's default address unless they name another.
  7. An order line can be cancelled until it is dispatched. The refund is automatic.
  8. A parcel that the carrier has lost is resent or refunded, as the customer prefers. Claim for that parcel only.
  9. Returns and exchanges come with a drop-off label. Book a pickup only if the customer asks for one.
  10. Subscriptions can be changed free of charge. Change only the settings that the customer mentions.

tools:
  findCustomers:
    description: Find customers and their saved addresses. Give a name, an email address or a customer id.
    parameters:
      name: {type: string, description: All or part of the name.}
      email: {type: string}
      customerId: {type: string}
    optional: [name, email, customerId]
    refuse:
      - if: {$args.name: {$absent: true}, $args.email: {$absent: true}, $args.customerId: {$absent: true}}
        error: Give a name, an email address or a customer id.
    list:
      in: customers
      where: {name: {$contains: $args.name}, email: {$text: $args.email}, id: $args.customerId}
  listOrders:
    description: List a customer's orders in brief, newest first, a page at a time.
    parameters: {customerId: {type: string}}
    find:
      customer: {in: customers, where: {id: $args.customerId}}
    list: {in: orders, where: {customerId: $args.customerId}, fields: [id, placedOn, lines.name], page_size: 4}
  getOrder:
    description: Get an order in full, with its lines, delivery address and shipments.
    parameters: {orderId: {type: string, description: The order number with its OR- prefix.}}
    find:
      order: {in: orders, where: {id: $args.orderId}}
  findProducts:
    description: Get catalogue products with their variants and stock, by id or by name.
    parameters:
      productId: {type: string}
      name: {type: string, description: Words that must all be in the product's name. Leave out colours and sizes.}
    optional: [productId, name]
    refuse:
      - if: {$args.productId: {$absent: true}, $args.name: {$absent: true}}
        error: Give a product id or a name.
    list: {in: products, where: {id: $args.productId, name: {$contains: $args.name}}}
  listSpareParts:
    description: List the spare parts for a product, with the build revisions that each fits.
    parameters: {productId: {type: string}}
    find:
      product: {in: products, where: {id: $args.productId}}
    list: {in: parts, where: {productId: $args.productId}}
  listSubscriptions:
    description: List a customer's subscriptions.
    parameters: {customerId: {type: string}}
    find:
      customer: {in: customers, where: {id: $args.customerId}}
    list: {in: subscriptions, where: {customerId: $args.customerId}}
  listReturns:
    description: List the returns that have been opened for a customer.
    parameters: {customerId: {type: string}}
    find:
      customer: {in: customers, where: {id: $args.customerId}}
    list: {in: returns, where: {customerId: $args.customerId}}
  createReturn:
    description: Open a return for a refund on some or all units of a delivered order line.
    parameters:
      orderId: {type: string}
      lineId: {type: string}
      quantity: {type: integer, minimum: 1, description: How many units are coming back.}
      reason: {type: string, enum: [no_longer_wanted, faulty, wrong_item_sent]}
      refundTo: {type: string, enum: [original_payment, store_credit]}
    find:
      order: {in: orders, where: {id: $args.orderId}}
      line: {in: $order.lines, where: {id: $args.lineId}}
    refuse:
      - {if: {$line.status: {$not: delivered}}, error: Only delivered lines can be returned.}
      - {if: {$args.quantity: {$not: {$max: $line.quantity}}}, error: That is more units than were bought.}
    create:
      in: returns
      id: RT-7001
      record:
        customerId: $order.customerId
        orderId: $order.id
        item: {lineId: $line.id, name: $line.name, quantity: $args.quantity}
        reason: $args.reason
        refundTo: $args.refundTo
        status: awaiting_item
  createExchange:
    description: Exchange a delivered order line for a new one of the same variant, or another of the same product.
    parameters:
      orderId: {type: string}
      lineId: {type: string}
      newVariantId: {type: string}
    find:
      order: {in: orders, where: {id: $args.orderId}}
      line: {in: $order.lines, where: {id: $args.lineId}}
      product: {in: products, where: {variants.id: $args.newVariantId}}
      variant: {in: $product.variants, where: {id: $args.newVariantId}}
    refuse:
      - {if: {$line.status: {$not: delivered}}, error: Only delivered lines can be exchanged.}
      - {if: {$product.id: {$not: $line.productId}}, error: That variant belongs to a different product.}
      - {if: {$variant.stock: 0}, error: That variant is out of stock.}
    create: {in: exchanges, id: EX-3001, record: {orderId: $order.id, lineId: $line.id, sending: $variant}}
  bookReturnPickup:
    description: Book a courier to collect an open return from one of the customer's saved addresses.
    parameters:
      returnId: {type: string}
      addressId: {type: string}
      slot:
        type: object
        properties:
          date: {type: string, description: YYYY-MM-DD}
          window: {type: string, enum: ["08:00-12:00", "12:00-16:00", "16:00-20:00"]}
        required: [date, window]
        additionalProperties: false
      boxes:
        type: array
        description: One entry for each physical box.
        minItems: 1
        items:
          type: object
          properties:
            weightKg: {type: number, description: "Packed weight in kilograms, to one decimal place."}
            longestSideCm: {type: number, description: "Longest side in centimetres, to the nearest centimetre."}
          required: [weightKg, longestSideCm]
          additionalProperties: false
    find:
      return: {in: returns, where: {id: $args.returnId}}
      customer: {in: customers, where: {id: $return.customerId}}
      address: {in: $customer.addresses, where: {id: $args.addressId}}
    refuse:
      - {if: {$return.status: {$not: awaiting_item}}, error: That return has already reached the warehouse.}
      - {if: {$args.slot.date: {$max: "2026-05-13"}}, error: The earliest pickup is tomorrow.}
    create: {in: pickups, id: PU-6001, record: $args}
  orderSparePart:
    description: Send a spare part to one of a customer's saved addresses.
    parameters:
      customerId: {type: string}
      partId: {type: string}
      quantity: {type: integer, minimum: 1}
      addressId: {type: string}
    find:
      customer: {in: customers, where: {id: $args.customerId}}
      part: {in: parts, where: {id: $args.partId}}
      address: {in: $customer.addresses, where: {id: $args.addressId}}
    refuse:
      - {if: {$part.stock: 0}, error: That part is out of stock.}
    create: {in: partOrders, id: PO-8001, record: {part: $part.name, quantity: $args.quantity, shipTo: $address}}
  updateSubscription:
    description: Change a subscription. Settings that are left out stay as they are.
    parameters:
      subscriptionId: {type: string}
      variantId: {type: string, description: The product variant to send from now on.}
      quantity: {type: integer, minimum: 1, description: Units in each delivery.}
      intervalDays: {type: integer, minimum: 7, description: Days between deliveries.}
      nextDelivery: {type: string, description: YYYY-MM-DD}
    optional: [variantId, quantity, intervalDays, nextDelivery]
    find:
      subscription: {in: subscriptions, where: {id: $args.subscriptionId}}
      product: {in: products, where: {variants.id: $args.variantId}}
      variant: {in: $product.variants, where: {id: $args.variantId}}
    refuse:
      - {if: {$args.nextDelivery: {$max: "2026-05-13"}}, error: The next delivery must be after today.}
    update:
      $subscription.item.name: $product.name
      $subscription.item.variantId: $variant.id
      $subscription.item.option: $variant.option
      $subscription.quantity: $args.quantity
      $subscription.intervalDays: $args.intervalDays
      $subscription.nextDelivery: $args.nextDelivery
    returns: {subscription: $subscription}
  cancelOrderLine:
    description: Cancel one line of an order that has not been dispatched.
    parameters: {orderId: {type: string}, lineId: {type: string}}
    find:
      order: {in: orders, where: {id: $args.orderId}}
      line: {in: $order.lines, where: {id: $args.lineId}}
    refuse:
      - {if: {$line.status: cancelled}, error: That line is already cancelled.}
      - {if: {$line.status: {$one_of: [dispatched, delivered]}}, error: That line has already left the warehouse.}
    update: {$line.status: cancelled}
    returns: {line: $line}
  claimLostParcel:
    description: Have the contents of one lost parcel resent to the same address, or refunded.
    parameters:
      orderId: {type: string}
      parcelId: {type: string}
      remedy: {type: string, enum: [resend, refund]}
    find:
      order: {in: orders, where: {id: $args.orderId}}
      shipment: {in: $order.shipments, where: {parcels.id: $args.parcelId}}
    create: {in: claims, id: CM-9001, record: $args}

state:
  customers:
    - id: CU-1180
      name: Odile Marchetti
      email: odile.marchetti@example.com
      addresses: [{id: AD-2180, label: Home, street: 3 Tanner's Yard, town: Ludlow, default: true}]
    - id: CU-1194
      name: Kwame Ashworth
      email: k.ashworth@example.com
      addresses: [{id: AD-2194, label: Home, street: 58 Ferry Road, town: Goole, default: true}]
  orders:
    - id: OR-50112
      customerId: CU-1180
      placedOn: 2026-05-11
      shipTo: {addressId: AD-2180, town: Ludlow}
      lines:
        - {id: LN-61120, name: House Blend coffee, productId: PR-310, variantId: VA-4101, quantity: 2,
           priceGbp: 8.5, status: processing}
    - id: OR-49870
      customerId: CU-1194
      placedOn: 2026-04-27
      shipTo: {addressId: AD-2194, town: Goole}
      lines:
        - {id: LN-60870, name: Clearwell water filter, productId: PR-320, variantId: VA-4201, quantity: 3,
           priceGbp: 6, status: delivered, deliveredOn: 2026-04-30}
  products:
    - id: PR-310
      name: House Blend coffee
      variants:
        - {id: VA-4101, option: "250 g, whole bean", stock: 140}
        - {id: VA-4102, option: "250 g, ground", stock: 96}
    - id: PR-320
      name: Clearwell water filter
      variants: [{id: VA-4201, option: Single cartridge, stock: 310}]
    - id: PR-330
      name: Clearwell filter jug
      variants: [{id: VA-4301, option: 2.4 litres, stock: 22}]
  parts:
    - {id: SP-5301, productId: PR-330, name: Jug lid, fitsRevisions: [A, B], priceGbp: 4, stock: 35}
  subscriptions:
    - {id: SB-2710, customerId: CU-1194, item: {name: Clearwell water filter, variantId: VA-4201},
       quantity: 3, intervalDays: 84, nextDelivery: 2026-07-23}
  returns:
    - {id: RT-6840, customerId: CU-1194, orderId: OR-49870, refundTo: store_credit, status: awaiting_item,
       item: {lineId: LN-60870, name: Clearwell water filter, quantity: 1}}
  exchanges: []
  pickups: []
  partOrders: []
  claims: []
