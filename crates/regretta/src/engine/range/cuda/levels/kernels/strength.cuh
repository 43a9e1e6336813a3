// Which hand wins at a showdown, step for step as in `holdem/strength.rs`. A card is the bit `16 * suit + rank`.
#pragma once

enum Category : unsigned { HIGH_CARD, PAIR, TWO_PAIR, TRIPS, STRAIGHT, FLUSH, FULL_HOUSE, QUADS, STRAIGHT_FLUSH };

__device__ inline unsigned score(unsigned category, unsigned made, unsigned kickers) {
  return category << 26 | made << 13 | kickers;
}

__device__ inline unsigned highest(unsigned ranks) { return 0x80000000u >> __clz(ranks); }

__device__ inline unsigned but_lowest(unsigned ranks) { return ranks & (ranks - 1); }

// A bit for each straight, higher for a higher one.
__device__ inline unsigned straights(unsigned ranks) {
  const unsigned with_low_ace = ranks << 1 | ranks >> 12, twos = with_low_ace & with_low_ace >> 1;
  return twos & twos >> 2 & with_low_ace >> 4;
}

// Of seven cards. It is above 0.
__device__ inline unsigned strength(unsigned long long cards) {
  const unsigned c = cards & 0xffff, d = cards >> 16 & 0xffff, h = cards >> 32 & 0xffff, s = cards >> 48;
  unsigned flush = __popc(c) >= 5 ? c : __popc(d) >= 5 ? d : __popc(h) >= 5 ? h : __popc(s) >= 5 ? s : 0;
  if (flush != 0) {
    if (straights(flush) != 0) return score(STRAIGHT_FLUSH, highest(straights(flush)), 0);
    while (__popc(flush) > 5) flush = but_lowest(flush);
    return score(FLUSH, 0, flush);
  }
  const unsigned held = c | d | h | s, odd = c ^ d ^ h ^ s, pairs = held ^ odd;
  if (straights(held) != 0) return score(STRAIGHT, highest(straights(held)), 0);
  const unsigned three_or_more = ((c & d) | (h & s)) & ((c & h) | (d & s)), quads = c & d & h & s;
  if (three_or_more == 0 && __popc(pairs) <= 2) return score(HIGH_CARD + __popc(pairs), pairs, but_lowest(but_lowest(odd)));
  if (quads != 0) return score(QUADS, quads, highest(held ^ quads));
  if (three_or_more == 0) return score(TWO_PAIR, but_lowest(pairs), highest(held ^ but_lowest(pairs)));
  const unsigned trips = highest(three_or_more), fillers = pairs | (three_or_more ^ trips);
  if (fillers == 0) return score(TRIPS, trips, but_lowest(but_lowest(held ^ trips)));
  return score(FULL_HOUSE, trips, highest(fillers));
}
