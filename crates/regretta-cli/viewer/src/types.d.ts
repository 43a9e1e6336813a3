// The answers of the server, which `src/view` of this crate writes. A number that does not exist is null.

export type Maybe = number | null;

export type About = Solved | { kind: "report"; game: string; report: Report };

export interface Solved {
  kind: "spot" | "tree";
  game: string;
  players: string[];
  iterations: number;
  stopped_by: string;
  /** A file without rivers has no exploitability, NashConv or best responses. */
  exploitability: Maybe;
  nash_conv: Maybe;
  values: number[];
  best_response_values: Maybe[];
  suits_cfr: boolean;
  rule: string;
  updates: string;
  strategy: string;
  device: string;
  precision: string;
  locks?: number;
  /** What a per cent of exploitability refers to. */
  base: { name: string; size: number };
  history: { iteration: number; exploitability: number }[];
}

export interface Definition {
  facts: [string, string][];
  format: string;
  text: string;
  whole: boolean;
}

export interface Holding {
  weight: number;
  probability: number;
  value: Maybe;
  equity: Maybe;
  made: string;
  draw: string;
}

/** What a decision adds to the holdings of its player. */
export interface HandStrategy {
  strategy: number[];
  action_values: Maybe[];
  locked: boolean;
}

export interface Decision {
  player: number;
  actions: string[];
  frequencies: number[];
  hands: Record<string, HandStrategy>;
}

export interface Place {
  steps: { player: Maybe; name: string }[];
  board: string[];
  pot: number;
  stack: number;
  committed: number[];
  solved_on_demand: boolean;
  next:
    | { kind: "decision"; node: Decision }
    | { kind: "card"; cards: string[] }
    | { kind: "fold" | "showdown" };
  ranges: { value: Maybe; equity: Maybe; text: string; hands: Record<string, Holding> }[];
  /** Every class, in the order in which they are listed. */
  classes: { made: string[]; draw: string[] };
}

export interface Outline {
  player: number;
  actions: string[];
  frequencies: number[];
  /** In proportion to how often play comes here, among the decisions with as many cards. */
  joint_reach: number;
  /** How many hands the player has, and how many of them are locked. */
  hands: number;
  locked_hands: number;
  street_has_locks: boolean;
  solved_on_demand: boolean;
  values: Maybe[];
  equities: Maybe[];
}

export interface Infoset {
  infoset: string;
  player: number;
  actions: string[];
  frequencies: number[];
  action_values: Maybe[];
  value: Maybe;
  reach: number;
  locked?: boolean;
}

export interface History {
  steps: { player: Maybe; name: string; position: number; probability: number }[];
  next:
    | { kind: "decision"; infoset: Infoset }
    | { kind: "chance"; actions: string[]; frequencies: number[] }
    | { kind: "end"; payoffs: number[] };
}

export interface Found {
  total: number;
  page: number;
  infosets: (Infoset & { index: number })[];
}

/** The numbers of a board, or the totals of some boards. A mean over nothing is null. */
export interface Figures {
  weight: number;
  oop_ev: Maybe;
  ip_ev: Maybe;
  oop_equity: Maybe;
  ip_equity: Maybe;
  exploitability: Maybe;
  exploitability_pct_pot: Maybe;
  iterations: number;
  probability: Maybe;
  /** One for each of the report's lines. */
  frequencies: Maybe[];
}

export interface Flop extends Figures {
  /** The flop from its highest card down, and then any turn and river. */
  board: string[];
  stopped_by: string;
  texture: { suits: string; pairing: string; connectedness: string; high_card: string };
}

export interface Report {
  lines: string[];
  flops: Flop[];
}
