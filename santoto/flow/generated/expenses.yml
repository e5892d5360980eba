# The expenses desk. Stored runs draw their tasks from this again, so it must never change.
policy: |-
  You repay the expenses of staff at Aldermoor University. A name is enough to find them.
  1. An expense is declined if its age is over the claim deadline. Pay nothing for it, and tell the
     customer the id of the article that sets its deadline.
  2. Otherwise take the amount spent, or the cap if that is lower, and repay it at the repayment rate.
  3. Pay from the customer's project fund, one expense after another in the funding order, until it
     is empty. Pay the rest from their department fund. One expense may be split between the two.
  4. A payment cannot be undone.

tools:
  findStaff:
    description: Find a member of staff by name.
    parameters: {name: {type: string}}
    list: {in: staff, where: {name: {$contains: $args.name}}}
  listExpenses:
    description: List the expenses that a member of staff has claimed.
    parameters: {staffId: {type: string}}
    list: {in: expenses, where: {staffId: $args.staffId}}
  listFunds:
    description: List the funds that a member of staff may be paid from.
    parameters: {staffId: {type: string}}
    list: {in: funds, where: {staffId: $args.staffId}}
  payExpense:
    description: Pay towards an expense from a fund. This cannot be undone.
    parameters:
      expenseId: {type: string}
      fundId: {type: string}
      amount: {type: integer, minimum: 1, description: In pounds.}
    find:
      expense: {in: expenses, where: {id: $args.expenseId}}
      fund: {in: funds, where: {id: $args.fundId}}
    take: {$fund.left: $args.amount}
    create: {in: payments, id: PAY-100}
    returns: {payment: $created, leftInFund: $fund.left}

topics:
  deadline:
    title: Claim deadline
    sentence: the claim deadline is {} days.
    values: [30, 45, 60, 90, 120]
  cap:
    title: Cap
    sentence: the cap is £{} for an expense.
    values: [100, 120, 140, 160, 180, 200, 220, 240, 260, 280, 300, 320, 340, 360, 380, 400]
  rate:
    title: Repayment rate
    sentence: the repayment rate is {}%.
    values: [50, 55, 60, 65, 70, 75, 80, 85, 90, 95, 100]
  order:
    title: Funding order
    sentence: the project fund pays the {} first.
    values: [oldest expense, newest expense]

attributes:
  grade:
    clause: the grade is {}
    values: [lecturer, professor, technician, fellow, librarian, curator]
  department:
    clause: the department is {}
    values: [Botany, Classics, Dentistry, Economics, Geology, History, Linguistics, Music, Physics, Zoology]
  category:
    clause: the category is {}
    values: [hotel, flight, ferry, registration, printing, catering, freight, equipment]
  city:
    clause: the city is {}
    values: [Bergen, Cadiz, Dresden, Ghent, Krakow, Lyon, Malmo, Naples, Porto, Riga, Tartu, Utrecht]
  purpose:
    clause: the purpose is {}
    values: [conference, fieldwork, outreach, training, examining, recruitment]
  supplier:
    clause: the supplier is {}
    values: [Altair, Bexley, Corrin, Dovetail, Evenlode, Foxhall, Greylag, Hollin, Ibbot, Juniper]
  paidBy:
    clause: the means of payment is {}
    values: [cash, cheque, transfer, debit, credit, voucher]
  residence:
    clause: the claimant lives {}
    values: [on campus, in town, abroad]

bands: {field: amountSpent, words: amount spent, edges: [190, 250, 310, 370, 430]}
personal: [grade, department]
private:
  attribute: residence
  question: Do you live on campus, in town or abroad?
  asked_by: [live, living, campus, town, abroad, reside, home, based]
  say: I live {}.
request: Please pay the expenses that I have claimed
