// The board, the chips and the sizes in the form.

import { RANKS, SUITS } from "../../deck.js";
import { h } from "../../dom.js";
import { roam } from "../../keys.js";
import { PLAYERS } from "../../spot/range.js";
import { cards, panel, table } from "../../widgets.js";
import { button, labelled, select, textBox } from "../controls.js";
import { applyPreset, keyed, keyField, PRESETS, SEATS, STREETS } from "./draft.js";

/** @import { Keys } from "../../types.d.ts" */
/** @import { Form } from "./draft.js" */

const DECK = SUITS.flatMap((suit) => RANKS.map((rank) => rank + suit));
export const FLOPS = [
  ...["10", "25", "50", "100", "200"].map((size) => [size, `${size} flops`]),
  ["all", "All flops"],
];

/** @param {Keys} keys */
export function boardOf({ board }) {
  const found =
    String(board ?? "")
      .replaceAll("10", "T")
      .match(/[2-9TJQKA][shdc]/gi) ?? [];
  return found.map(([rank, suit]) => rank.toUpperCase() + suit.toLowerCase());
}

/** @param {Form} form */
export function boardPanel({ draft: { keys, hand }, changed }) {
  const isFixed = hand !== null;
  const box = textBox(
    keys.board ?? "",
    { "aria-label": "Board", placeholder: "Qd 9s 4d", disabled: isFixed },
    take,
  );
  const buttons = DECK.map((card) =>
    button(cards([card]), () => toggle(card), {
      class: "pip",
      tabindex: -1,
      "aria-label": card,
      disabled: isFixed,
    }),
  );
  const deck = h("div", { class: "deck", role: "group", "aria-label": "Cards" }, buttons);

  function mark() {
    for (const [index, card] of DECK.entries())
      buttons[index].ariaPressed = String(boardOf(keys).includes(card));
  }
  function take(/** @type {string} */ text) {
    if (box.value !== text) box.value = text;
    keys.board = text.trim() || undefined;
    mark();
    changed();
  }
  function toggle(/** @type {string} */ card) {
    const board = boardOf(keys);
    take(
      (board.includes(card) ? board.filter((other) => other !== card) : [...board, card].slice(0, 5)).join(
        " ",
      ),
    );
  }
  function deal() {
    const left = [...DECK];
    take([0, 1, 2].flatMap(() => left.splice(Math.floor(Math.random() * left.length), 1)).join(" "));
  }

  mark();
  roam(deck, RANKS.length, buttons[0]);
  return panel("Board", !isFixed && button("Random flop", deal), deck, keyed("board", box));
}

/**
 * Takes the board's place in a spot from before the flop.
 * @param {Form} form
 */
export function flopsPanel({ draft: { keys }, changed }) {
  const listed = Array.isArray(keys.flops) ? keys.flops : undefined;
  const own = ["", listed ? `The file's ${listed.length}` : "None"];
  const flops = select([own, ...FLOPS], listed ? "" : String(keys.flops ?? ""), (value) => {
    keys.flops = value === "" ? listed : Number(value) || value;
    changed();
  });
  const hint = "A subset stands for all 22,100 flops. A tree with no bets after the flop needs none.";
  return panel("Flops", null, keyed("flops", labelled("Solve on", flops)), h("small", {}, hint));
}

/** @param {Form} form */
export function chipsPanel(form) {
  const { keys, hand } = form.draft;
  const isFixed = hand !== null;
  if (typeof keys.stack !== "object") keys.stack = { oop: keys.stack, ip: keys.stack };
  const payout = ["rake", "icm", "utility"].find((key) => keys[key]) ?? "";
  const picked = (/** @type {string} */ kind) => {
    keys.rake = kind === "rake" ? { rate: "5%" } : undefined;
    keys.icm = kind === "icm" ? { payouts: [50, 30, 20], others: [1000, 1000] } : undefined;
    keys.utility = undefined;
    form.redraw();
  };
  const kinds = Object.entries({ "": "Chips", rake: "Chips, with rake", icm: "Prizes (ICM)" });
  if (payout === "utility") kinds.push(["utility", "The file's utility"]);
  const fields = [
    keyField(form, "pot", "Pot", { isFixed }),
    SEATS.map((seat, player) => keyField(form, `stack.${seat}`, `${PLAYERS[player]}'s stack`, { isFixed })),
    keys.posted && SEATS.map((seat, player) => keyField(form, `posted.${seat}`, `${PLAYERS[player]} posts`)),
    keyField(form, "chip", "Round bets to", { hint: "0.01" }),
    labelled("Played for", select(kinds, payout, picked)),
    payout === "rake" && [
      keyField(form, "rake.rate", "Rake"),
      keyField(form, "rake.cap", "Cap", { hint: "none" }),
    ],
    payout === "icm" && [
      keyField(form, "icm.payouts", "Prizes", { isList: true }),
      keyField(form, "icm.others", "Other stacks", { isList: true }),
    ],
  ];
  return panel("Pot and stacks", null, h("div", { class: "fields" }, fields));
}

/** @param {Form} form */
export function sizesPanel(form) {
  const { keys } = form.draft;
  const rows = (keys.preflop ? ["preflop", ...STREETS] : STREETS).flatMap((street) =>
    SEATS.map((seat, player) => {
      const who = `${street[0].toUpperCase()}${street.slice(1)}, ${PLAYERS[player]}`;
      /** @type {(key: string, title: string, options?: object) => HTMLElement} */
      const box = (key, title, options) =>
        keyField(form, `${street}.${seat}.${key}`, `${who}: ${title}`, { isBare: true, ...options });
      const canLead = player === 0 && ["turn", "river"].includes(street);
      const leads = { empty: [], hint: keys[street]?.oop?.donk ? "never" : "as a bet" };
      return [
        who,
        street !== "preflop" && box("bet", "bet"),
        box("raise", "raise"),
        box("reraise", "re-raise", { hint: "as a raise" }),
        canLead && box("donk", "donk bet", leads),
        box("max_raises", "most raises", { hint: "any" }),
        box("force_allin", "all-in from", { hint: "off" }),
      ];
    }),
  );
  const presets = Object.entries(PRESETS).map(([name, preset]) =>
    button(name, () => {
      const isEdited = keys.add_lines?.length || keys.remove_lines?.length;
      if (isEdited && !confirm("A preset undoes your edits of the tree. Use it?")) return;
      applyPreset(keys, preset);
      form.redraw();
    }),
  );
  return panel(
    "Bet sizes",
    h("div", { class: "row" }, presets),
    table("sizes", ["", "Bet", "Raise", "Re-raise", "Donk bet", "Most raises", "All-in from"], rows),
    h(
      "small",
      {},
      "A size is a share of the pot (33%), a multiple of the bet (2.5x), chips (40c), geometric (e) or allin.",
    ),
  );
}
