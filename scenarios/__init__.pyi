from .answers import read_answers as read_answers
from .errors import InputError as InputError
from .scenario_sets import load_scenarios as load_scenarios
from .vocabulary import Action as Action
from .vocabulary import Framing as Framing
from .vocabulary import Gender as Gender
from .vocabulary import Scenario as Scenario
from .vocabulary import Tie as Tie
