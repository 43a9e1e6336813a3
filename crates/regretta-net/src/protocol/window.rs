//! A set of chunks, all within one window.

/// The most chunks that a window spans.
pub(super) const SPAN: u64 = 256;

const WORDS: usize = SPAN as usize / 64;

/// A chunk is the bit of its number modulo [`SPAN`], so the set needs no shifting as the window moves on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct ChunkSet(pub(super) [u64; WORDS]);

impl ChunkSet {
    pub(super) fn insert(&mut self, seq: u64) {
        self.0[word(seq)] |= 1 << (seq % 64);
    }

    pub(super) fn remove(&mut self, seq: u64) {
        self.0[word(seq)] &= !(1 << (seq % 64));
    }

    pub(super) fn contains(&self, seq: u64) -> bool {
        self.0[word(seq)] >> (seq % 64) & 1 == 1
    }

    pub(super) fn intersection(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }

    /// The members in ascending order, in the window that starts at `base`.
    pub(super) fn iter(self, base: u64) -> impl Iterator<Item = u64> {
        let mut ahead = if self == Self::default() { SPAN } else { 0 };
        std::iter::from_fn(move || {
            while ahead < SPAN {
                let seq = base + ahead;
                let rest = self.0[word(seq)] >> (seq % 64);
                if rest == 0 {
                    ahead += 64 - seq % 64;
                    continue;
                }
                ahead += u64::from(rest.trailing_zeros()) + 1;
                return (ahead <= SPAN).then_some(base + ahead - 1);
            }
            None
        })
    }
}

fn word(seq: u64) -> usize {
    (seq % SPAN / 64) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_come_in_order_from_any_base() {
        let mut rng = fastrand::Rng::with_seed(1);
        for base in 1000..1300 {
            let members: Vec<u64> = (base..base + SPAN).filter(|_| rng.u8(..) < 20).collect();
            let mut set = ChunkSet::default();
            members.iter().for_each(|&seq| set.insert(seq));
            assert_eq!(set.iter(base).collect::<Vec<_>>(), members);
        }
    }
}
