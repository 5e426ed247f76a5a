"""Studies, statistics, sweeps, result files, reports and the command line."""

import lazy_loader

# Python gives a package each subpackage's name on its first import. That must be over, or the
# folder survey/ would later hide the function `survey`.
from . import survey

del survey
# The public names stand in __init__.pyi and load on first use, which keeps `--help` quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
