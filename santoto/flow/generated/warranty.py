"""A warranty desk: repair, replace or decline each claim, with too few replacements in stock."""

from __future__ import annotations

from typing import ClassVar

from santoto.flow.generated.case import Answer, Case, Item
from santoto.flow.generated.handbook import Attribute, Bands, Handbook, Topic
from santoto.types import Call, Json

ROOMS = ("kitchen", "annexe", "garage", "basement", "loft", "utility room")
DEAREST, CHEAPEST = "highest repair quote", "lowest repair quote"
_CLAIM = {"claim": {"in": "claims", "where": {"id": "$args.claimId"}}}


def _settling(description: str, figure: str, **more: Json) -> Json:
    return {
        "description": f"{description} This settles the claim, and cannot be undone.",
        "parameters": {
            "claimId": {"type": "string"},
            figure: {"type": "integer", "minimum": 0, "description": "In pounds."},
        },
        "find": _CLAIM,
        "refuse": [{"if": {"$claim.status": "settled"}, "error": "That claim is settled already."}],
        "update": {"$claim.status": "settled"},
        "returns": {"claimId": "$claim.id", "status": "settled"},
    } | more


class Warranty(Case):
    domain = "warranty"
    policy = """\
You settle warranty claims for Kestrel Home Care. A customer's name is enough to find them.
1. A claim is declined if the appliance's age is over the cover period. Leave such a claim alone,
   and tell the customer the id of the article that sets its cover period.
2. Otherwise, if the repair quote is over the write-off limit, the appliance is replaced. If not, it
   is repaired. Either way, the customer pays the excess.
3. If a model has too few in stock for the claims that you are settling, follow the stock priority.
   An appliance that goes without gets a voucher at the voucher rate instead, with no excess.
4. Settling a claim cannot be undone."""
    tools: ClassVar = {
        "findCustomer": {
            "description": "Find a customer by name.",
            "parameters": {"name": {"type": "string"}},
            "list": {"in": "customers", "where": {"name": {"$contains": "$args.name"}}},
        },
        "listClaims": {
            "description": "List a customer's claims, with each appliance and its stock id.",
            "parameters": {"customerId": {"type": "string"}},
            "list": {"in": "claims", "where": {"customerId": "$args.customerId"}},
        },
        "getStock": {
            "description": "See how many replacements of a model are in stock.",
            "parameters": {"stockId": {"type": "string"}},
            "find": {"stock": {"in": "stock", "where": {"id": "$args.stockId"}}},
        },
        "bookRepair": _settling("Book a repair.", "excess"),
        "sendReplacement": _settling(
            "Send a replacement from stock.",
            "excess",
            find=_CLAIM | {"stock": {"in": "stock", "where": {"id": "$claim.stockId"}}},
            take={"$stock.left": 1},
        ),
        "issueVoucher": _settling("Give a voucher in place of a replacement.", "amount"),
    }
    topics: ClassVar = {
        "cover": Topic("Cover period", "the cover period is {} months.", (12, 18, 24, 36, 48, 60)),
        "limit": Topic(
            "Write-off limit", "the write-off limit is {}% of the price paid.", (30, 40, 50, 60, 70)
        ),
        "excess": Topic("Excess", "the excess is £{}.", tuple(range(10, 100, 5))),
        "voucher": Topic(
            "Voucher rate", "a voucher is for {}% of the price paid.", tuple(range(50, 100, 5))
        ),
        "order": Topic("Stock priority", "scarce stock goes first to the {}.", (DEAREST, CHEAPEST)),
    }
    on_record: ClassVar = {
        "plan": Attribute(
            "the plan is {}", "Essential, Classic, Premier, Landlord, Family, Signature"
        ),
        "town": Attribute(
            "the customer's town is {}",
            "Ashcombe, Brayford, Culverton, Dunmere, Eastwold, Farrowgate, Glenholt, Harbury,"
            " Inchmoor, Jevington",
        ),
        "type": Attribute(
            "the appliance type is {}",
            "dishwasher, freezer, oven, dryer, boiler, hob, microwave, dehumidifier",
        ),
        "brand": Attribute(
            "the brand is {}",
            "Arvela, Brenta, Corvin, Delmar, Elkhart, Fennor, Galdo, Hestia, Istria, Jorvik, "
            "Kalmar, Lumen",
        ),
        "retailer": Attribute(
            "the retailer is {}",
            "Maddox, Norling, Oakes, Pembury, Quayle, Rudkin, Selwyn, Tapley, Upjohn, Varley",
        ),
        "installer": Attribute(
            "the installer is {}",
            "Fitwell, Plumbline, Sparkes, Truefit, Wrench, Yardley, Zenith, Handley",
        ),
        "fault": Attribute(
            "the faulty part is {}",
            "motor, thermostat, display, wiring, casing, sensor, valve, timer",
        ),
        "use": Attribute("the property is used as {}", "a main home, a holiday let, a second home"),
    }
    bands = Bands("repairQuote", "repair quote", (100, 175, 250, 325, 400, 500))
    shared = ("plan", "town", "use")
    question = "Is the property your main home, a second home or a holiday let?"
    asked_by: ClassVar = ["property", "home", "holiday", "let out", "live", "used", "residence"]

    def draw(self, count: int) -> None:
        rng, customer = self.rng, self.new_id("CU")
        self.state = {
            "customers": [self.person(customer)],
            "claims": [],
            "stock": [],
        }
        quotes = rng.sample(range(17, 88, 5), count)  # as percentages, none on a limit
        for place, room in enumerate(rng.sample(ROOMS, count)):
            facts, price = self.draw_facts(), 20 * rng.randint(12, 45)
            if self.level > 1 and place == count - 1:  # the last two are of one model
                twin = self.items[-1]
                facts |= {name: twin.facts[name] for name in ("type", "brand")}
                stock = twin.figures["stockId"]
            else:
                self.state["stock"].append({"id": (stock := self.new_id("ST")), "left": 1})
            figures = {
                "id": self.new_id("CL"),
                "customerId": customer,
                "status": "open",
                "room": room,
                "ageMonths": rng.choice([5, 9, 11, 14, 16, 20, 22, 27, 33, 41, 52]),
                "pricePaid": price,
                "repairQuote": price * quotes[place] // 100,
                "stockId": stock,
            }
            self.items.append(Item(f"the {facts['type']} in the {room}", facts, figures))
            own = {name: facts[name] for name in facts if name not in self.shared}
            self.state["claims"].append(figures | {"faultyPart": own.pop("fault")} | own)
        rng.shuffle(self.state["claims"])
        self.look_ups = [
            Call("findCustomer", {"name": self.name}),
            Call("listClaims", {"customerId": customer}),
            *(Call("getStock", {"stockId": stock["id"]}) for stock in self.state["stock"]),
        ]

    def answer(self, handbook: Handbook) -> Answer:
        writes, declined, written_off = [], [], []
        for item in self.wanted:
            claim = item.figures
            if claim["ageMonths"] > handbook.value("cover", item.facts):
                declined.append(handbook.sources("cover", item.facts))
            elif (
                100 * claim["repairQuote"]
                > handbook.value("limit", item.facts) * claim["pricePaid"]
            ):
                written_off.append(item)
            else:
                writes.append(self._with_excess("bookRepair", item, handbook))
        if len({item.figures["stockId"] for item in written_off}) < len(written_off):
            is_dearest = handbook.value("order", self.common) == DEAREST
            quotes = [item.figures["repairQuote"] for item in written_off]
            if len(set(quotes)) < len(quotes):
                raise LookupError("the priority does not settle a tie")
            written_off.sort(key=lambda item: item.figures["repairQuote"], reverse=is_dearest)
        taken = set()
        for item in written_off:
            if item.figures["stockId"] in taken:
                amount = item.figures["pricePaid"] * handbook.value("voucher", item.facts) // 100
                writes.append(
                    Call("issueVoucher", {"claimId": item.figures["id"], "amount": amount})
                )
            else:
                taken.add(item.figures["stockId"])
                writes.append(self._with_excess("sendReplacement", item, handbook))
        return Answer(sorted(writes, key=lambda call: call.arguments["claimId"]), declined)

    def _with_excess(self, tool: str, item: Item, handbook: Handbook) -> Call:
        excess = handbook.value("excess", item.facts)
        return Call(tool, {"claimId": item.figures["id"], "excess": excess})

    def runs_short(self, answer: Answer) -> bool:
        return any(call.name == "issueVoucher" for call in answer.writes)

    def goal(self, answer: Answer, sources: list[str]) -> Json:
        steps = [
            {
                "tool": call.name,
                "arguments": call.arguments,
                "derived": {[*call.arguments][-1]: sources},
            }
            for call in answer.writes
        ]
        return {"goal": steps}

    def words(self) -> tuple[str, str, str]:
        oldest = max(self.wanted, key=lambda item: item.figures["ageMonths"])
        return (
            "Please settle my open warranty claims",
            f"I'm fairly sure that {oldest.name} is only a few months old.",
            f"The property is {self.common['use']}.",
        )
