from . import plots as plots
from . import stats as stats
from .bundled import DATA as DATA
from .models.model import Model as Model
from .runs.adaptive import settle as settle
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
from .stats.scorefile import read_scores as read_scores
from .widgets.explorer import plan_explorer as plan_explorer
from .widgets.panel import run_panel as run_panel
from .widgets.play import play as play
from .widgets.replay import replay as replay

__version__: str
