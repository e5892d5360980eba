"""`python -m santoto`."""

import sys

from santoto.cli import main

sys.exit(main())
