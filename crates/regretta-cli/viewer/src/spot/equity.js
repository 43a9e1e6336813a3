// How equity is distributed over both ranges at a place.

import { field } from "../address.js";
import { ask } from "../api.js";
import { h, svg } from "../dom.js";
import { percent, sum } from "../numbers.js";
import { panel, swatch, table } from "../widgets.js";
import { way } from "./page.js";
import { lineQuery, PLAYERS } from "./range.js";

/** @import { PlayerRange } from "../types.d.ts" */

const COLOURS = ["#4a7cec", "#e9833a"];
const [WIDTH, HEIGHT, MARGIN] = [860, 340, 44];
const TICKS = [0, 0.25, 0.5, 0.75, 1];
/** Each has the hands from its own equity up to that of the one before. */
const BUCKETS = [0.8, 0.6, 0.4, 0.2, 0];

const x = (/** @type {number} */ share) => MARGIN + share * (WIDTH - 1.5 * MARGIN);
const y = (/** @type {number} */ equity) => HEIGHT - MARGIN - equity * (HEIGHT - 1.25 * MARGIN);

/** @param {AbortSignal} signal */
export async function equityPage(signal) {
  const place = await ask("place", lineQuery(field("line")), signal);
  const ranges = place.ranges.map(byEquity);
  const ticks = TICKS.map((tick) => [
    svg("line", { x1: x(0), x2: x(1), y1: y(tick), y2: y(tick) }),
    svg("text", { x: x(0) - 6, y: y(tick) + 4, "text-anchor": "end" }, percent(tick, 0)),
    svg("text", { x: x(tick), y: y(0) + 16, "text-anchor": "middle" }, percent(tick, 0)),
  ]);
  const axis = svg(
    "text",
    { x: x(0.5), y: HEIGHT - 6, "text-anchor": "middle" },
    "The range, from its weakest hand up",
  );
  const traits = {
    class: "curve",
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    role: "img",
    "aria-label": "Equity by share of range",
  };
  const keys = PLAYERS.map((name, player) =>
    h("span", {}, swatch(COLOURS[player]), `${name} ${percent(place.ranges[player].equity)}`),
  );
  const rows = BUCKETS.map((least, index) => {
    const isIn = (/** @type {number} */ equity) =>
      equity >= least && (index === 0 || equity < BUCKETS[index - 1]);
    const shares = ranges.map((hands) =>
      sum(hands.filter((hand) => isIn(hand.equity)).map((hand) => hand.share)),
    );
    return [
      `${100 * least} to ${percent(BUCKETS[index - 1] ?? 1, 0)}`,
      ...shares.map((share) => percent(share)),
    ];
  });
  const line = place.steps.map((step) => step.name);
  const plot = svg("svg", traits, ticks, axis, ranges.map(curve));
  const whole = panel(
    "Equity distributions",
    h("p", { class: "legend" }, keys),
    plot,
    table("buckets", ["Equity", ...PLAYERS], rows),
  );
  return [h("div", { class: "bar" }, way(place, line)), h("div", { class: "column" }, whole)];
}

/** @param {PlayerRange} range */
function byEquity({ hands }) {
  return Object.values(hands)
    .flatMap(({ probability, equity }) =>
      probability > 0 && equity !== null ? [{ share: probability, equity }] : [],
    )
    .sort((one, other) => one.equity - other.equity);
}

/**
 * @param {ReturnType<typeof byEquity>} hands
 * @param {number} player
 */
function curve(hands, player) {
  const points = [];
  let below = 0;
  for (const { share, equity } of hands) {
    points.push(x(below), y(equity), x(below + share), y(equity));
    below += share;
  }
  return svg("polyline", { points: points.join(" "), style: { stroke: COLOURS[player] } });
}
