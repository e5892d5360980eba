from . import plots as plots
from . import stats as stats
from .bundled import DATA as DATA
from .models.model import Model as Model
from .runs.published import download_published as download_published
from .runs.published import published as published
from .runs.rehearsal import rehearsal as rehearsal
from .runs.results import Run as Run
from .runs.results import Runs as Runs
from .runs.stand import forecast as forecast
from .runs.stand import run as run
from .runs.store import load as load
from .stand.game import Game as Game
from .stand.policy import Policy as Policy
from .stand.rules import Rules as Rules

__version__: str
