"""A university's expenses desk: work out what each receipt earns, and pay it from two budgets."""

from __future__ import annotations

from typing import ClassVar

from santoto.flow.generated.case import Answer, Case, Item
from santoto.flow.generated.handbook import Attribute, Bands, Handbook, Topic
from santoto.types import Call, Json

OLDEST, NEWEST = "oldest expense", "newest expense"


class Expenses(Case):
    domain = "expenses"
    policy = """\
You repay the expenses of staff at Aldermoor University. A name is enough to find them.
1. An expense is declined if its age is over the claim deadline. Pay nothing for it, and tell the
   customer the id of the article that sets its deadline.
2. Otherwise take the amount spent, or the cap if that is lower, and repay it at the repayment rate.
3. Pay from the customer's project fund, one expense after another in the funding order, until it
   is empty. Pay the rest from their department fund. One expense may be split between the two.
4. A payment cannot be undone."""
    tools: ClassVar = {
        "findStaff": {
            "description": "Find a member of staff by name.",
            "parameters": {"name": {"type": "string"}},
            "list": {"in": "staff", "where": {"name": {"$contains": "$args.name"}}},
        },
        "listExpenses": {
            "description": "List the expenses that a member of staff has claimed.",
            "parameters": {"staffId": {"type": "string"}},
            "list": {"in": "expenses", "where": {"staffId": "$args.staffId"}},
        },
        "listFunds": {
            "description": "List the funds that a member of staff may be paid from.",
            "parameters": {"staffId": {"type": "string"}},
            "list": {"in": "funds", "where": {"staffId": "$args.staffId"}},
        },
        "payExpense": {
            "description": "Pay towards an expense from a fund. This cannot be undone.",
            "parameters": {
                "expenseId": {"type": "string"},
                "fundId": {"type": "string"},
                "amount": {"type": "integer", "minimum": 1, "description": "In pounds."},
            },
            "find": {
                "expense": {"in": "expenses", "where": {"id": "$args.expenseId"}},
                "fund": {"in": "funds", "where": {"id": "$args.fundId"}},
            },
            "take": {"$fund.left": "$args.amount"},
            "create": {"in": "payments", "id": "PAY-100"},
            "returns": {"payment": "$created", "leftInFund": "$fund.left"},
        },
    }
    topics: ClassVar = {
        "deadline": Topic(
            "Claim deadline", "the claim deadline is {} days.", (30, 45, 60, 90, 120)
        ),
        "cap": Topic("Cap", "the cap is £{} for an expense.", tuple(range(100, 420, 20))),
        "rate": Topic("Repayment rate", "the repayment rate is {}%.", tuple(range(50, 105, 5))),
        "order": Topic("Funding order", "the project fund pays the {} first.", (OLDEST, NEWEST)),
    }
    on_record: ClassVar = {
        "grade": Attribute(
            "the grade is {}", "lecturer, professor, technician, fellow, librarian, curator"
        ),
        "department": Attribute(
            "the department is {}",
            "Botany, Classics, Dentistry, Economics, Geology, History, Linguistics, Music, "
            "Physics, Zoology",
        ),
        "category": Attribute(
            "the category is {}",
            "hotel, flight, ferry, registration, printing, catering, freight, equipment",
        ),
        "city": Attribute(
            "the city is {}",
            "Bergen, Cadiz, Dresden, Ghent, Krakow, Lyon, Malmo, Naples, Porto, Riga, Tartu, "
            "Utrecht",
        ),
        "purpose": Attribute(
            "the purpose is {}", "conference, fieldwork, outreach, training, examining, recruitment"
        ),
        "supplier": Attribute(
            "the supplier is {}",
            "Altair, Bexley, Corrin, Dovetail, Evenlode, Foxhall, Greylag, Hollin, Ibbot, Juniper",
        ),
        "paidBy": Attribute(
            "the means of payment is {}", "cash, cheque, transfer, debit, credit, voucher"
        ),
        "residence": Attribute("the claimant lives {}", "on campus, in town, abroad"),
    }
    bands = Bands("amountSpent", "amount spent", (190, 250, 310, 370, 430))
    shared = ("grade", "department", "residence")
    question = "Do you live on campus, in town or abroad?"
    asked_by: ClassVar = ["live", "living", "campus", "town", "abroad", "reside", "home", "based"]

    def draw(self, count: int) -> None:
        rng, staff = self.rng, self.new_id("ST")
        self.state = {"staff": [self.person(staff)], "expenses": [], "payments": []}
        categories = rng.sample(self.attributes["category"].values, count)
        ages = rng.sample([6, 11, 17, 23, 28, 34, 41, 52, 57, 73, 85, 104], count)
        for category, age in zip(categories, ages, strict=True):
            facts = self.draw_facts() | {"category": category}
            figures = {
                "id": self.new_id("EX"),
                "staffId": staff,
                "ageDays": age,
                "amountSpent": 20 * rng.randint(7, 24),
            }
            self.items.append(Item(f"the {category} in {facts['city']}", facts, figures))
            own = {name: facts[name] for name in facts if name not in self.shared}
            self.state["expenses"].append(figures | own)
        rng.shuffle(self.state["expenses"])
        project = rng.randint(30, 90) * count if self.level > 1 else 2_000
        self.state["funds"] = [
            {"id": self.new_id("FD"), "staffId": staff, "kind": kind, "left": left}
            for kind, left in (("project", project), ("department", 5_000))
        ]
        self.look_ups = [
            Call("findStaff", {"name": self.name}),
            Call("listExpenses", {"staffId": staff}),
            Call("listFunds", {"staffId": staff}),
        ]

    def answer(self, handbook: Handbook) -> Answer:
        declined, due = [], []
        for item in sorted(self.wanted, key=lambda item: item.figures["ageDays"]):
            if item.figures["ageDays"] > handbook.value("deadline", item.facts):
                declined.append(handbook.sources("deadline", item.facts))
            else:
                capped = min(item.figures["amountSpent"], handbook.value("cap", item.facts))
                due.append((item.figures["id"], capped * handbook.value("rate", item.facts) // 100))
        project, department = self.state["funds"]
        left, writes = project["left"], []
        if (
            sum(amount for _, amount in due) > left
            and handbook.value("order", self.common) == OLDEST
        ):
            due.reverse()
        for expense, amount in due:
            for fund, part in ((project, min(amount, left)), (department, amount - left)):
                if part > 0:
                    paid = {"expenseId": expense, "fundId": fund["id"], "amount": part}
                    writes.append(Call("payExpense", paid))
            left = max(left - amount, 0)
        return Answer(sorted(writes, key=lambda call: [*call.arguments.values()]), declined)

    def runs_short(self, answer: Answer) -> bool:
        paid = [
            {call.arguments[name] for call in answer.writes} for name in ("fundId", "expenseId")
        ]
        return min(map(len, paid)) > 1

    def goal(self, answer: Answer, sources: list[str]) -> Json:
        ends = [
            {
                "in": "payments",
                "where": {name: call.arguments[name] for name in ("expenseId", "fundId")},
                "total": {"amount": call.arguments["amount"]},
            }
            for call in answer.writes
        ]
        ends[0]["derived"] = {"amount": sources}
        return {"end_state": ends}

    def words(self) -> tuple[str, str, str]:
        cheapest = min(self.wanted, key=lambda item: item.figures["amountSpent"])
        return (
            "Please pay the expenses that I have claimed",
            f"From memory, {cheapest.name} came to £{cheapest.figures['amountSpent'] + 60}.",
            f"I live {self.common['residence']}.",
        )
