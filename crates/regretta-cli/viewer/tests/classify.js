import assert from "node:assert/strict";
import { test } from "node:test";
import { TEXTURES } from "../src/report/texture.js";
import { draw, madeHand } from "../src/spot/classify.js";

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
  ]) {
    const cards = [hole.split(" "), board.split(" ")];
    assert.deepEqual([madeHand(...cards), draw(...cards)], [made, drawn], `${hole} on ${board}`);
  }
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
