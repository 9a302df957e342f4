"""These tests install the wheel that `NEXA_WHEEL` names, and the build folder that holds `NEXA_BINARY`."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
