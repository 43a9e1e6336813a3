// Hand classes by brute force: every five cards are scored, and every card to come is dealt. It shares no code with
// the page.

const RANKS = "23456789TJQKA";
const STRAIGHTS = ["2345A", ...Array.from({ length: 9 }, (_, low) => RANKS.slice(low, low + 5))];
const KINDS = [
  "Nothing",
  "Pair",
  "Two pair",
  "Trips",
  "Straight",
  "Flush",
  "Full house",
  "Quads",
  "Straight flush",
];
const KIND_OF_SHAPE = { 41: "Quads", 32: "Full house", 311: "Trips", 221: "Two pair", 2111: "Pair" };

const height = (card) => RANKS.indexOf(card[0]);
const alike = (card, cards) => cards.filter((other) => other[0] === card[0]).length;
const isFlush = (five) => five.every((card) => card[1] === five[0][1]);

/** Every way to choose five of the cards. Those with the earlier cards come first. */
function fives(cards, size = 5) {
  if (size === 0) return [[]];
  return cards.flatMap((card, at) => fives(cards.slice(at + 1), size - 1).map((rest) => [card, ...rest]));
}

/** From 0 for the wheel, or -1 for no straight. */
function straightOf(five) {
  const ranks = five.map(height).sort((one, other) => one - other);
  return STRAIGHTS.indexOf(ranks.map((rank) => RANKS[rank]).join(""));
}

function score(five) {
  const order = five.toSorted(
    (one, other) => alike(other, five) - alike(one, five) || height(other) - height(one),
  );
  const shape = [...new Set(order.map((card) => card[0]))].map((rank) => alike(rank, five)).join("");
  const straight = straightOf(five);
  let kind = KIND_OF_SHAPE[shape] ?? "Nothing";
  if (isFlush(five)) kind = "Flush";
  if (straight >= 0) kind = isFlush(five) ? "Straight flush" : "Straight";
  const tiebreak = straight >= 0 ? straight : order.reduce((total, card) => 13 * total + height(card), 0);
  return { five, kind, strength: KINDS.indexOf(kind) * 13 ** 5 + tiebreak };
}

/** The strongest five cards. Of equal ones it is those with the fewest hole cards. */
function best(hole, board) {
  const own = ({ five }) => five.filter((card) => hole.includes(card)).length;
  const hands = fives([...board, ...hole]).map(score);
  return hands.sort((one, other) => other.strength - one.strength || own(one) - own(other))[0];
}

export function madeByBruteForce(hole, board) {
  const { five, kind } = best(hole, board);
  const used = hole.filter((card) => five.includes(card));
  if (used.length === 0) return "Plays the board";
  if (["Straight", "Flush", "Full house", "Straight flush"].includes(kind)) return kind;
  const matched = used.filter((card) => alike(card, five) > 1);
  if (matched.length === 0) {
    const highest = RANKS[Math.max(...used.map(height))];
    return { A: "Ace high", K: "King high" }[highest] ?? "No made hand";
  }
  if (kind === "Quads") return kind;
  if (kind === "Trips") return matched.length === 2 ? "Set" : "Trips";
  const overcards = new Set(board.map(height).filter((rank) => rank > height(matched[0]))).size;
  if (matched.length === 1) return ["Top pair", "Second pair"][overcards] ?? "Weak pair";
  if (hole[0][0] !== hole[1][0]) return "Two pair";
  return overcards === 0 ? "Overpair" : "Underpair";
}

export function drawByBruteForce(hole, board) {
  const now = KINDS.indexOf(best(hole, board).kind);
  if (board.length === 5 || now >= KINDS.indexOf("Flush")) return "No draw";
  const all = [...hole, ...board];
  const bestStraight = (cards) => Math.max(-1, ...fives(cards).map(straightOf));
  // A card to come is given by its rank alone, or by its suit alone.
  const outs = [...RANKS].filter((rank) => bestStraight([...all, rank]) > bestStraight([...board, rank]));
  const straights = now === KINDS.indexOf("Straight") ? 0 : outs.length;
  const makesFlush = (cards) =>
    [..."shdc"].some((suit) =>
      fives([...all, ...Array(cards).fill(`?${suit}`)]).some(
        (five) => isFlush(five) && hole.some((card) => five.includes(card)),
      ),
    );
  if (makesFlush(1)) return straights > 0 ? "Combo draw" : "Flush draw";
  if (straights > 0) return straights > 1 ? "Open-ended" : "Gutshot";
  return board.length === 3 && makesFlush(2) ? "Backdoor flush" : "No draw";
}
