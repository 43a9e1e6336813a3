"""Draws how fast several rules converge on several games, as papers do. It needs Matplotlib."""

import argparse
import warnings

import matplotlib.pyplot as plt
import numpy as np
import regretta

GAMES = {
    "Kuhn poker": "kuhn_poker",
    "Leduc poker": "leduc_poker",
    "Liar's Dice, 4 sides": "liars_dice(dice_sides=4)",
    "Goofspiel, 4 cards": "goofspiel(imp_info=True,num_cards=4,points_order=descending)",
}
# Regret matching is judged by its average, and mirror descent by its last iterate.
RULES = {
    "CFR": ("cfr", "average"),
    "CFR+": ("cfr+", "average"),
    "DCFR": ("dcfr", "average"),
    "PCFR+": ("pcfr+", "average"),
    "MMD": ("mmd", "current"),
    "DOMWU": ("domwu", "current"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--iterations", type=int, default=10_000)
    parser.add_argument("--out", default="convergence.png")
    args = parser.parse_args()
    warnings.filterwarnings("ignore", "with an `alpha`")

    iterations = np.unique(np.geomspace(1, args.iterations, 60).round())
    figure, panels = plt.subplots(
        1, len(GAMES), figsize=(13, 3.4), layout="constrained"
    )
    for panel, (title, game) in zip(panels, GAMES.items(), strict=True):
        for label, (rule, strategy) in RULES.items():
            records = regretta.Solver(game, rule=rule, strategy=strategy).record(
                iterations
            )
            # Anything less is rounding, and a log scale has no place for 0.
            heights = [max(record.exploitability, 1e-15) for record in records]
            panel.loglog(
                iterations, heights, "-" if strategy == "average" else "--", label=label
            )
        panel.set(title=title, xlabel="Iterations")
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("Exploitability")
    figure.legend(
        *panels[0].get_legend_handles_labels(),
        loc="outside right center",
        frameon=False,
    )
    figure.savefig(args.out, dpi=110)


if __name__ == "__main__":
    main()
