//! The tables with which a block settles one hero's terminals on one board; see `kernels/settle.cuh`.

use bytemuck::{Pod, Zeroable};

use super::tables::padded;
use crate::plan::range::{Board, CARDS, NO_HAND};

/// A record is four times a hand, with these flags above it.
const EMPTY: u16 = 0x2000;
const OPENS: u16 = 0x4000;
const CLOSES: u16 = 0x8000;
const FLAG_BITS: u32 = 3;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Lookup {
    weaker: u16,
    not_stronger: u16,
    total: u16,
    twin: u16,
    card_ahead: [u16; 2],
    card_total: [u16; 2],
}

pub(super) struct Walk {
    /// Where the scan keeps its sums, the starts of the lists, and their records.
    pub words: Vec<u16>,
    pub lists: usize,
    pub lookups: Vec<Lookup>,
    /// How many results there are.
    pub slots: usize,
}

/// The opponent's hands that hold one card, as far as they have been walked.
#[derive(Clone, Default)]
struct List {
    records: Vec<u16>,
    /// How many records there were before the current class.
    before: usize,
    results: u16,
    /// Whether the last result is twice the running sum as it stands.
    is_current: bool,
    is_used: bool,
}

impl List {
    /// The number, from 1, of the result that is the running sum before the current class plus the one after
    /// it; 0 if both are zero.
    fn close(&mut self) -> u16 {
        self.is_used = true;
        let Some(&last) = self.records.last() else { return 0 };
        let grew = self.records.len() > self.before;
        if grew && last & CLOSES == 0 || !grew && !self.is_current {
            self.records.extend((!grew).then_some(EMPTY));
            self.records[self.before] |= OPENS;
            self.records.last_mut().into_iter().for_each(|last| *last |= CLOSES);
            (self.results, self.is_current) = (self.results + 1, !grew);
        }
        self.results
    }
}

impl Walk {
    pub(super) fn new(board: &Board, hero: usize) -> Self {
        let (own, other) = (&board.hands[hero], &board.hands[1 - hero]);
        let (mut words, mut slots) = (vec![0; padded(other.len())], 1);
        let mut keep = |hands: usize| match hands.checked_sub(1).map(|last| &mut words[last]) {
            None => 0,
            Some(slot) => {
                if *slot == 0 {
                    (*slot, slots) = (slots, slots + 1);
                }
                *slot
            }
        };
        let (total, mut lists, mut start) = (keep(other.len()), vec![List::default(); CARDS], 0);
        let mut lookups = Vec::with_capacity(padded(own.len()));
        for ends in &board.classes {
            let end = usize::from(ends[1 - hero]);
            lists.iter_mut().for_each(|list| list.before = list.records.len());
            for (index, card) in (start..end).flat_map(|index| other[index].cards.map(|card| (index, card))) {
                let list = &mut lists[usize::from(card)];
                list.records.push(4 * index as u16);
                list.is_current = false;
            }
            for hand in
                own[lookups.len()..usize::from(ends[hero])].iter().map(|hand| &own[usize::from(hand.like)])
            {
                let card_ahead = hand.cards.map(|card| lists[usize::from(card)].close());
                let (weaker, not_stronger, card_total) = (keep(start), keep(end), hand.cards.map(u16::from));
                lookups.push(Lookup { weaker, not_stronger, total, twin: hand.twin, card_ahead, card_total });
            }
            start = end;
        }

        // The lanes of a warp walk lists side by side, which should be of like length.
        let mut cards: Vec<usize> =
            (0..CARDS).filter(|&c| lists[c].is_used && !lists[c].records.is_empty()).collect();
        cards.sort_by_key(|&card| std::cmp::Reverse(lists[card].records.len()));
        let (starts_at, mut first_slots) = (words.len(), [None; CARDS]);
        words.resize((starts_at + 2 * cards.len() + 2).next_multiple_of(4), 0);
        let records_at = words.len();
        for (position, &card) in cards.iter().enumerate() {
            (words[starts_at + 2 * position], words[starts_at + 2 * position + 1]) =
                ((words.len() / 4) as u16, slots);
            words.extend(&lists[card].records);
            words.resize(words.len().next_multiple_of(4), EMPTY);
            first_slots[card] = Some(slots);
            slots += lists[card].results + 1;
        }
        // The second record of a word has its flags below its hand.
        words[records_at..]
            .iter_mut()
            .skip(1)
            .step_by(2)
            .for_each(|record| *record = record.rotate_left(FLAG_BITS));
        words[starts_at + 2 * cards.len()] = (words.len() / 4) as u16;

        // Until now a lookup held its cards, and the numbers of its results within their lists.
        for (ahead, total) in lookups.iter_mut().flat_map(|l| l.card_ahead.iter_mut().zip(&mut l.card_total))
        {
            let (first, results) = (first_slots[usize::from(*total)], lists[usize::from(*total)].results);
            *ahead = first.filter(|_| *ahead > 0).map_or(0, |first| first + *ahead - 1);
            *total = first.map_or(0, |first| first + results);
        }
        lookups.resize(padded(own.len()), Lookup { twin: NO_HAND, ..Lookup::zeroed() });
        Self { words, lists: cards.len(), lookups, slots: slots.into() }
    }
}
