"""The Mesa models run a study, so they are written above the experiments and only named here."""

from ..experiments.mesa.models import CascadeModel as CascadeModel
from ..experiments.mesa.models import SocietyModel as SocietyModel
