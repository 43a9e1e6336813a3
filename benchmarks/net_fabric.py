"""One run of four pairs across scripts/testbed/fabric.sh. `net.py` starts it inside the fabric."""

import argparse
import json
import os
import subprocess
import time
from pathlib import Path

PAIRS = range(1, 5)
PORT = "7000"
SAMPLE_EVERY = 0.1


def on(node: str, *command: str) -> list[str]:
    return ["ip", "netns", "exec", f"{os.environ['FAB']}-{node}", *command]


def received_bytes(listeners: list[subprocess.Popen[str]]) -> int:
    """What the receivers' links have carried, headers included."""
    tables = (Path(f"/proc/{listener.pid}/net/dev").read_text() for listener in listeners)
    return sum(int(table.split("eth0:")[1].split()[0]) for table in tables)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bytes")
    contender = parser.add_mutually_exclusive_group(required=True)
    contender.add_argument("--regretta-net")
    contender.add_argument("--tcp-streams")
    parser.add_argument("--fail-at", type=float, help="when a spine starts to drop everything")
    arguments, options = parser.parse_known_args()

    def commands(pair: int) -> tuple[list[str], list[str]]:
        host, ours = f"10.2.{pair}.2", arguments.regretta_net
        if ours:
            send = [ours, "send", f"{host}:{PORT}", "--bytes", arguments.bytes, "--json", *options]
            return [ours, "listen", f"{host}:{PORT}"], send
        send = ["iperf3", "-c", host, "-p", PORT, "-n", arguments.bytes, "-P", arguments.tcp_streams, "-J"]
        return ["iperf3", "-s", "-B", host, "-p", PORT], send

    # The fabric ends the listeners when it is taken down.
    quiet = subprocess.DEVNULL
    listeners = [
        subprocess.Popen(on(f"b{pair}", *commands(pair)[0]), stdout=quiet, stderr=quiet, text=True)
        for pair in PAIRS
    ]
    time.sleep(0.3)
    started = time.perf_counter()
    senders = [
        subprocess.Popen(on(f"a{pair}", *commands(pair)[1]), stdout=subprocess.PIPE, text=True)
        for pair in PAIRS
    ]
    timeline, failed_at = [], None
    while arguments.fail_at is not None and any(sender.poll() is None for sender in senders):
        timeline.append((time.perf_counter() - started, received_bytes(listeners)))
        if failed_at is None and timeline[-1][0] >= arguments.fail_at:
            subprocess.run(on("s1", "sysctl", "-qw", "net.ipv4.ip_forward=0"), check=True)
            failed_at = time.perf_counter() - started
        time.sleep(SAMPLE_EVERY)

    reports = [json.loads(sender.communicate()[0]) for sender in senders]
    if not arguments.regretta_net:
        reports = [report["end"]["sum_received"] for report in reports]
    slowest = min(report["bits_per_second"] for report in reports)
    print(json.dumps({"slowest": slowest, "failed_at": failed_at, "timeline": timeline}))


if __name__ == "__main__":
    main()
