"""What the plots share: their folder, colours and shape."""

from collections.abc import Callable, Sequence
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

PLOTS = Path(__file__).resolve().parent.parent / "docs/plots"
# Okabe and Ito's palette, which the colour-blind can tell apart.
BLUE, ORANGE, GREEN, GREY = "#0072b2", "#e69f00", "#009e73", "#777777"


def draw(path: Path, panels: Sequence[Callable[[Axes], None]]) -> None:
    """Saves a picture of two panels side by side."""
    plt.rcParams.update({"axes.spines.top": False, "axes.spines.right": False, "font.size": 9})
    picture, row = plt.subplots(1, 2, figsize=(9.5, 3.4), layout="constrained")
    for panel, axes in zip(panels, row, strict=True):
        panel(axes)
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.savefig(path, dpi=120)
