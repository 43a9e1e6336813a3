"""A real-time decision: new ranges for a compiled solver, a solve to 0.5% of the pot, and the root's strategy.

Regretta's time is the median that the example `retarget` prints, which has all of that and its checks. On the
CPU it has one thread. The peer, as in `spots_cpu.py`, has one too, and its time may be its iterations alone.
"""

import json
from statistics import median

import harness
import spots
from harness import Table, figure
from spots_cpu import Peer, command

PERCENT = "0.5"
GPU_TARGET_MS = 5
PEER_SHARE_TARGET = 0.5


def main() -> None:
    parser = harness.command_line(__doc__, games=(), repeats=5)
    parser.add_argument("example", help="a release build of crates/regretta/examples/retarget.rs")
    spots.add_folder(parser, default=["river_srp"])
    harness.add_device(parser)
    parser.add_argument("--peer", type=command, metavar="COMMAND", help="another solver, for the CPU")
    args = parser.parse_args()
    peer = Peer(args.peer, threads=1) if args.peer and args.device == "cpu" else None

    hardware = harness.gpu_names() if args.device == "cuda" else harness.host()
    header = ["Spot", "Iterations", "Milliseconds", "Peer's iterations", "Peer's milliseconds", "Target"]
    table = Table(f"Retargeting and solving to {PERCENT}% on {hardware}:", header)
    for spot in spots.load(args.regretta, args.folder, args.spots):
        ours, theirs = [], []
        # They take turns, so that a machine whose speed drifts treats both alike.
        for _ in range(args.repeats):
            ours.append(json.loads(harness.run([args.example, spot.path, args.device])[0]))
            if peer:
                theirs.append(peer.solve(spot, "--target", PERCENT))
        our_ms = 1e3 * median(run["seconds"] for run in ours)
        row = [spot.name, str(ours[0]["iterations"]), figure(our_ms)]
        if theirs:
            their_ms = 1e3 * median(run.seconds for run in theirs)
            verdict = harness.at_most(our_ms / their_ms, PEER_SHARE_TARGET)
            table.add([*row, str(theirs[0].iterations), figure(their_ms), verdict])
        else:
            verdict = harness.at_most(our_ms, GPU_TARGET_MS, " ms") if args.device == "cuda" else ""
            table.add([*row, "", "", verdict])
    table.print()


if __name__ == "__main__":
    main()
