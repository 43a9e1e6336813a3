// The colours of actions and of scales. All are light enough for dark text, and neighbours differ in lightness or
// from blue to yellow, so that nothing rests on telling red from green.

const FOLD = "#86a2e6";
const PASSIVE = "#7fd3b7";
const SMALLEST_BET = "#f7cf5c";
const LARGEST_BET = "#e9833a";
const ALL_IN = "repeating-linear-gradient(135deg, #d9603f 0 4px, #e98d72 4px 6px)";
const OTHERS = [FOLD, PASSIVE, LARGEST_BET, "#f7e27c", "#b583b4", "#c5cad3"];

/** Of a range whose owner does not act. */
export const NEUTRAL = "#b4c0d3";
export const SCALE = ["#b48ad0", "#f4f1ea", "#f0b03f"];

/**
 * @param {string[]} actions Those of a hold'em decision, with the bets in ascending order.
 */
export function pokerColours(actions) {
  const bets = actions.filter((action) => /^(bet|raise)/.test(action));
  return actions.map((action) => {
    if (action === "fold") return FOLD;
    if (action.startsWith("allin")) return ALL_IN;
    if (!bets.includes(action)) return PASSIVE;
    return mix(SMALLEST_BET, LARGEST_BET, bets.length > 1 ? bets.indexOf(action) / (bets.length - 1) : 0.6);
  });
}

/**
 * @param {string[]} actions Those of any game. Poker's words keep their colours.
 */
export function plainColours(actions) {
  const words = actions.map((action) => action.toLowerCase());
  if (words.every((word) => /^(fold|check|call|bet|raise|allin)\b/.test(word))) return pokerColours(words);
  return actions.map((_, index) => OTHERS[index % OTHERS.length]);
}

/** @param {number} level From 0 for the lowest to 1 for the highest. */
export function scaleColour(level) {
  const [low, middle, high] = SCALE;
  const distance = Math.min(Math.abs(2 * level - 1), 1);
  return mix(middle, level < 0.5 ? low : high, distance);
}

/**
 * @param {string} from
 * @param {string} to
 * @param {number} share
 */
function mix(from, to, share) {
  return `color-mix(in oklab, ${from}, ${to} ${(100 * share).toFixed(1)}%)`;
}
