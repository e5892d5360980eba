"""What a person at the stand reads, in English and in Spanish."""

from __future__ import annotations

import re
from collections.abc import Mapping

from santoto.views.templating import euros

_PHRASES = {
    # The picture
    "txistorra": ("txistorra", "txistorra"),
    "bread": ("bread", "pan"),
    "cider": ("cider", "sidra"),
    "pintxo": ("pintxo", "pintxo"),
    "sandwich": ("sandwich", "bocadillo"),
    "serve": ("Serve", "Atender"),
    "fry": ("Fry", "Freír"),
    "prepare": ("Prepare", "Montar"),
    "open_cider": ("Open cider", "Abrir sidra"),
    "serve_unit": ("customer", "cliente"),
    "fry_unit": ("strip", "tira"),
    "prepare_unit": ("item", "pieza"),
    "open_cider_unit": ("bottle", "botella"),
    "not_needed": ("not needed", "no hace falta"),
    "served": ("served", "servidos"),
    "queuing": ("in the queue", "en cola"),
    "gave_up": ("gave up", "se han ido"),
    "no_task": ("without a task", "sin tarea"),
    "back_at": ("back at {}", "vuelta a las {}"),
    "nothing": ("nothing", "nada"),
    # The heading
    "rules": ("{} rules", "reglas {}"),
    "with": (" with ", " con "),
    "seed": ("{}, seed {}", "{}, semilla {}"),
    "try": (", try {}", ", intento {}"),
    "taking_over": ("{}, taking over at {} from {}", "{}, que releva a las {} a {}"),
    "saved_in": ("saved in {}", "se guarda en {}"),
    "time": ("Time", "Hora"),
    "turns_left": ("Turns left", "Turnos"),
    "cash": ("Cash", "Caja"),
    "goodwill": ("Goodwill", "Fama"),
    "score_so_far": ("Score so far", "Puntuación"),
    "end_turn": ("End turn", "Terminar turno"),
    "last_turn": ("Last turn.", "Turno anterior."),
    "earlier": ("Earlier notices", "Avisos anteriores"),
    # How to play
    "how_to_play": ("How to play", "Cómo se juega"),
    "aim": (
        "Close at {} with as much cash as you can. Leftovers are worth nothing.",
        "Cierra a las {} con todo el dinero posible. El género que sobre no vale nada.",
    ),
    "staffing": (
        "Put workers on the stations and set your prices. Both stay until you change them. "
        "Rivals sell the same things. Customers queue until you have the staff and the stock.",
        "Reparte a los trabajadores y pon tus precios. Ambos siguen igual hasta que los cambies. "
        "Hay puestos rivales. Los clientes hacen cola hasta que tengas personal y género.",
    ),
    "shopping": (
        "Workers without a task can go shopping. They are away for {} minutes.",
        "Quien no tiene tarea puede ir a comprar. Tarda {} minutos.",
    ),
    "varied": (
        "Every fair is different. Watch how many passers-by join at your prices, and read the "
        "notices: some matter.",
        "Cada feria es distinta. Mira cuántos se ponen a la cola con tus precios y lee los avisos: "
        "algunos importan.",
    ),
    "goodwill_is": (
        "Goodwill is the share of people who are not put off your stand. One customer who gives up "
        "takes it to about 90%, ten halve it, and it takes hours to recover.",
        "La fama es la parte de la gente que no evita tu puesto. Un cliente que se va sin comer la "
        "deja cerca del 90%, diez la reducen a la mitad, y tarda horas en recuperarse.",
    ),
    "ending": ("End the turn to let {} minutes pass.", "Termina el turno y pasan {} minutos."),
    "in_full": ("The rules in full", "Las reglas completas"),
    # The decisions
    "staff": ("Workers at each station", "Trabajadores en cada tarea"),
    "serve_does": ("Takes every order", "Toma todos los pedidos"),
    "fry_does": ("Cooks the txistorra", "Fríe la txistorra"),
    "prepare_does": ("Assembles the food", "Monta la comida"),
    "open_cider_does": ("Opens the bottles", "Abre las botellas"),
    "each": ("{} per worker and turn", "{} por persona y turno"),
    "nobody_free": (
        "Only {} without a task. Take someone off another station first.",
        "Solo hay {} sin tarea. Quita antes a alguien de otra.",
    ),
    "nobody_works": (
        "Nobody is at a station, so nothing can be sold.",
        "Nadie tiene tarea, así que no se puede vender.",
    ),
    "prices": ("Prices, €", "Precios, €"),
    "pintxo_is": ("A bite of sausage on bread", "Un bocado de txistorra con pan"),
    "sandwich_is": ("A sausage sandwich", "Un bocadillo de txistorra"),
    "cider_is": ("A bottle of cider", "Una botella de sidra"),
    "bad_price": (
        "“{}” is not a price. Write one such as 3.5.",
        "«{}» no es un precio. Escribe uno como 3,5.",
    ),
    "two_ways": (
        "“{}” could mean {} or {}. Write the one that you mean.",
        "«{}» puede ser {} o {}. Escribe el que quieras decir.",
    ),
    "price_not_taken": (
        "Your last price was not taken. Check it, and end the turn again.",
        "No se ha aceptado tu último precio. Revísalo y vuelve a terminar el turno.",
    ),
    "basket": ("Shopping", "Compra"),
    "txistorra_comes": ("Strips of Basque sausage", "Tiras"),
    "bread_comes": ("Loaves", "Barras"),
    "cider_comes": ("Bottles", "Botellas"),
    "carriers": ("shoppers needed: {}, free: {}", "hacen falta {}, libres: {}"),
    "carry": ("A shopper carries {} kg.", "Cada uno carga {} kg."),
    "send": ("Send", "Enviar"),
    "same_again": ("Same again", "Repetir"),
    "empty": ("Empty", "Vaciar"),
    "bad_amount": (
        "“{}” is not a whole number from 0 up.",
        "«{}» no es un número entero positivo.",
    ),
    "is_empty": ("The basket is empty.", "La cesta está vacía."),
    "too_heavy": (
        "Shoppers needed: {}, free: {}. Order less, or take someone off a station.",
        "Hacen falta {}, libres: {}. Pide menos o quita a alguien de su tarea.",
    ),
    "too_dear": ("It costs more than the {} that you have.", "Cuesta más de los {} que tienes."),
    "sold_out": (
        "Sold out, so shoppers would come back without it: {}.",
        "Agotado, así que volverían sin ello: {}.",
    ),
    "too_late": (
        "The goods would not come before closing.",
        "El género no llegaría antes del cierre.",
    ),
    "anyway": ("Press again to send them anyway.", "Pulsa otra vez para enviarlos igualmente."),
    "not_sent": (
        "The basket has not been sent. Send it, or empty it.",
        "La compra no se ha enviado. Envíala o vacía la cesta.",
    ),
    "moved_on": (
        "This game has moved on elsewhere. Here is how it stands now.",
        "Esta partida ha seguido en otro sitio. Así está ahora.",
    ),
    "no_kernel": (
        "The kernel is not answering, so nothing is being saved. If it has been restarted or "
        "stopped, run the cell again.",
        "El kernel no responde, así que no se guarda nada. Si se ha reiniciado o parado, vuelve a "
        "ejecutar la celda.",
    ),
    # The end of a day
    "wait": ("Counting the takings…", "Haciendo caja…"),
    "your_score": ("Your score", "Tu puntuación"),
    "customers_served": ("Customers served", "Clientes servidos"),
    "customers_lost": ("Gave up", "Se han ido"),
    "left_over": ("Left over", "Ha sobrado"),
    "original": ("The original's score", "La partida original"),
    "gain": ("Your gain over it", "Tu ventaja"),
    "you": ("▶ You", "▶ Tú"),
    "scripts": ("Scripts, on this same day", "Programas, en este mismo día"),
    "scripts_note": (
        "The reference knows the demand model, and tuned was fitted to it.",
        "reference conoce el modelo de demanda, y tuned se ajustó a él.",
    ),
    "published": ("Published players", "Jugadores publicados"),
    "published_note": (
        "One game each, from SantotoBench, on seed 1 or 42 and under its own prompt.",
        "Una partida cada uno, de SantotoBench, con la semilla 1 o 42 y sus instrucciones.",
    ),
    "costliest": ("Your costliest decisions", "Tus decisiones más caras (en inglés)"),
    "open_replay": ("Open the replay", "Ver la partida"),
    "try_again": (
        "Play this day again (a second try)",
        "Jugar otra vez este día (segundo intento)",
    ),
    # A participant's pages
    "fair": ("A stand at the Santo Tomás fair", "Un puesto en la feria de Santo Tomás"),
    "welcome": ("Before you begin", "Antes de empezar"),
    "agree": ("I agree to take part", "Acepto participar"),
    "may_leave": (
        "If you do not agree, close this page. Your code is {}.",
        "Si no aceptas, cierra esta página. Tu código es {}.",
    ),
    "practice": ("Practice day, which does not count", "Día de práctica, que no cuenta"),
    "day": ("Day {} of {}", "Día {} de {}"),
    "next_day": ("Begin the next day", "Empezar el día siguiente"),
    "may_pause": (
        "You may stop here. Your link will bring you back.",
        "Puedes parar aquí. Tu enlace te traerá de vuelta.",
    ),
    "trouble": (
        "That could not be saved. Reload the page, and tell the researcher if it happens again.",
        "No se ha podido guardar. Recarga la página y avisa a quien te invitó si se repite.",
    ),
    "cut_off": (
        "This page is no longer connected. Your game is saved: reload to continue.",
        "Esta página ya no está conectada. Tu partida está guardada: recarga para seguir.",
    ),
    "reload": ("Reload", "Recargar"),
    "no_game": (
        "There is no game here. Check that you have the whole of your link.",
        "Aquí no hay ninguna partida. Comprueba que tienes el enlace completo.",
    ),
    "thanks": (
        "That was your last day. Thank you! Your code is {}.",
        "Era tu último día. ¡Gracias! Tu código es {}.",
    ),
}
LANGUAGES = ("en", "es")


class Words(dict[str, str]):
    """The phrases of one language, by name."""

    def __init__(self, language: str = "en") -> None:
        if language not in LANGUAGES:
            raise ValueError(f"Unknown language {language!r}. Use one of: {', '.join(LANGUAGES)}.")
        super().__init__({name: both[LANGUAGES.index(language)] for name, both in _PHRASES.items()})
        self.language = language

    def local(self, text: str) -> str:
        """Text whose numbers have a decimal point, with this language's decimal mark."""
        return re.sub(r"(?<=\d)\.(?=\d)", ",", text) if self.language == "es" else text

    def euros(self, amount: float, decimals: int = 0) -> str:
        """Such as `€1,200.50`, or in Spanish `1.200,50 €`."""
        english = euros(amount, decimals)
        if self.language == "en":
            return english
        return english.translate(str.maketrans(",.", ".,", "€")) + "\N{NO-BREAK SPACE}€"

    def amounts(self, counts: Mapping[str, float]) -> str:
        """Such as `5 bread, 2 cider`."""
        each = (f"{n:g} {self[name]}" for name, n in counts.items())
        return self.local(", ".join(each)) or self["nothing"]

    def output(self, task: str, amount: float) -> str:
        """Such as `3 strips`."""
        return self.local(f"{amount:g} {self[f'{task}_unit']}{'' if amount == 1 else 's'}")


ENGLISH = Words()
