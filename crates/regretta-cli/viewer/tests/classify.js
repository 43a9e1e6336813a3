import assert from "node:assert/strict";
import { test } from "node:test";
import { TEXTURES } from "../src/report/texture.js";
import { DRAWS, draw, MADE, madeHand } from "../src/spot/classify.js";
import { drawByBruteForce, madeByBruteForce } from "./showdown.js";

const DECK = [..."AKQJT98765432"].flatMap((rank) => [..."shdc"].map((suit) => rank + suit));

test("a combo is classed as players would call it", () => {
  for (const [hole, board, made, drawn] of [
    ["5s As", "2s 3s 4s", "Straight flush", "No draw"],
    ["9s 6d", "2s 5s 7s 8s", "Flush", "No draw"],
    ["9s 9h", "9d 9c 4s", "Quads", "No draw"],
    ["4h 4d", "9d 9c 4s", "Full house", "No draw"],
    ["Ah 5h", "2h 3h 4s", "Straight", "Flush draw"],
    ["Qh Ks", "Ah 2d 3c", "King high", "No draw"],
    ["4h 4c", "Qd 9s 4d", "Set", "No draw"],
    ["Ad 9h", "9d 9c 4d", "Trips", "Backdoor flush"],
    ["Qh 9h", "Qd 9s 4d", "Two pair", "No draw"],
    ["Ah Qh", "Qd 4s 4d", "Top pair", "No draw"],
    ["Kh Kc", "Qd 9s 4d", "Overpair", "No draw"],
    ["Jh Jc", "Qd 9s 4d", "Underpair", "No draw"],
    ["Ad 9d", "Qd 9s 4d", "Second pair", "Flush draw"],
    ["Ah 4h", "Qd 9s 4d", "Weak pair", "No draw"],
    ["Ah Kh", "4c 4s 4d", "Ace high", "No draw"],
    ["Jd Td", "Qd 9s 4d", "No made hand", "Combo draw"],
    ["Jh Tc", "Qd 9s 4d", "No made hand", "Open-ended"],
    ["Jh 7c", "Td 8s 4d 5c", "No made hand", "Open-ended"],
    ["Ah Kc", "Qd Js 4d", "Ace high", "Gutshot"],
    ["Ah 2c", "9d 8s 7d 6c", "Ace high", "No draw"],
    ["Ad 2c", "Qd 9s 4d 7c", "Ace high", "No draw"],
    ["Jd Td", "Qd 9s 4d 2c 2h", "No made hand", "No draw"],
    // Draws that the board has too.
    ["Qh Jc", "9d 8s 7d 6c", "No made hand", "Gutshot"],
    ["Jh 2c", "9d 8s 7d 6c", "No made hand", "Gutshot"],
    ["4h 3c", "9d 8s 7d 6c", "No made hand", "No draw"],
    ["Ah Kc", "Qd 9d 4d 2d", "Ace high", "No draw"],
    // Four in a row with one end, and a double gutshot.
    ["Ah Kc", "Qd Js 2c", "Ace high", "Gutshot"],
    ["Ah 2c", "3d 4s 9c", "Ace high", "Gutshot"],
    ["9h 7c", "Jd 8s 5c", "No made hand", "Open-ended"],
    // Hands that play the board, and hands that beat it.
    ["Ah Ac", "Td 9s 8d 7c 6h", "Plays the board", "No draw"],
    ["Jh 2c", "Td 9s 8d 7c 6h", "Straight", "No draw"],
    ["2d 2c", "Kd Jd 8d 6d 4d", "Plays the board", "No draw"],
    ["5d 2c", "Kd Jd 8d 6d 4d", "Flush", "No draw"],
    ["3h 3c", "Kd Ks Kc 9d 9h", "Plays the board", "No draw"],
    ["Th Tc", "Kd Ks Kc 9d 9h", "Full house", "No draw"],
    ["3h 2c", "Ad Qs Tc 8d 6h", "Plays the board", "No draw"],
    // Kickers.
    ["Ah 2c", "9d 9s 9c 9h Kd", "Ace high", "No draw"],
    ["Qh Qc", "9d 9s 9c 9h Kd", "Plays the board", "No draw"],
    ["Qh Qc", "9d 9s 9c 9h", "No made hand", "No draw"],
    ["Kh 2c", "Qd Qs Jc Jh Ad", "Plays the board", "No draw"],
    // Counterfeits.
    ["6h 5c", "6d 5s Kc Kh", "Second pair", "No draw"],
    ["Qh 4c", "Qd 9s 4d 9h", "Top pair", "No draw"],
    ["Qh 9c", "Qd 9s 4d 4h", "Two pair", "No draw"],
    ["3h 3c", "Kd Ks 9d 9h 2c", "No made hand", "No draw"],
    ["Ah 4c", "Kd Ks 9d 9h 4d", "Ace high", "No draw"],
  ]) {
    const cards = [hole.split(" "), board.split(" ")];
    assert.deepEqual([madeHand(...cards), draw(...cards)], [made, drawn], `${hole} on ${board}`);
  }
});

test("every class agrees with a search of all five cards and all cards to come", () => {
  // Park and Miller's generator, so that each run has the same deals.
  let seed = 1;
  function takeFrom(list) {
    seed = (seed * 48271) % 2147483647;
    return list.splice(seed % list.length, 1)[0];
  }
  // Short decks make the rare hands common: some have few ranks, some ranks in a row, and some two suits.
  const decks = [/./, /[AK92]/, /[AKQ76]/, /[A2-7]/, /[5-9TJQ]/, /[AKQJT98][sh]/, /[A2-9][sh]/];
  const seen = new Set();
  for (let deal = 0; deal < 6300; deal++) {
    const deck = DECK.filter((card) => decks[deal % decks.length].test(card));
    const hole = [takeFrom(deck), takeFrom(deck)];
    const board = Array.from({ length: 3 + (deal % 3) }, () => takeFrom(deck));
    const expected = [madeByBruteForce(hole, board), drawByBruteForce(hole, board)];
    assert.deepEqual([madeHand(hole, board), draw(hole, board)], expected, `${hole} on ${board}`);
    for (const name of expected) seen.add(name);
  }
  assert.deepEqual(seen, new Set([...MADE, ...DRAWS]));
});

test("all flops fall into the known numbers of textures", () => {
  const flops = DECK.flatMap((high, i) =>
    DECK.slice(i + 1).flatMap((middle, j) => DECK.slice(i + j + 2).map((low) => [high, middle, low])),
  );
  const [suits, pairing, straights, high] = TEXTURES.map(({ kinds, of }) => {
    const all = flops.map(of);
    return kinds.map((kind) => all.filter((other) => other === kind).length);
  });
  assert.deepEqual(suits, [8788, 12168, 1144]);
  assert.deepEqual(pairing, [18304, 3744, 52]);
  // Ten straights hold 64 different sets of three ranks, each in 64 suitings.
  assert.equal(straights[0], 4096);
  assert.equal(high[0], 4804);
  const kinds = ["Ks 9d 7h", "Ks 8d 3h", "As Kd 7h", "8s 8d 6h"].map((flop) =>
    TEXTURES[2].of(flop.split(" ")),
  );
  assert.deepEqual(kinds, ["Semi-connected", "Disconnected", "Disconnected", "Semi-connected"]);
});
