//! Shows how a solve is going, on standard error: a bar on a terminal, and plain lines otherwise.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use regretta::{BatchProgress, Progress, Stop};

use crate::text;

/// Plain lines start at this pace, and slow down to the next.
const FIRST_LINE: Duration = Duration::from_secs(1);
const SLOWEST_LINES: Duration = Duration::from_secs(30);
/// A solve that is over sooner shows no bar.
const FIRST_BAR: Duration = Duration::from_millis(100);
const BAR_STEPS: f64 = 1000.0;

/// The bar or the lines, for any work.
pub(crate) struct Meter {
    bar: ProgressBar,
    next_line: Duration,
}

impl Meter {
    pub(crate) fn new() -> Self {
        // A short bar leaves the message room in 80 columns.
        let style = ProgressStyle::with_template("{bar:12.cyan/blue} {percent:>3}%  {wide_msg}");
        let bar = ProgressBar::new(BAR_STEPS as u64)
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        Self { bar, next_line: FIRST_LINE }
    }

    pub(crate) fn show_count(&mut self, solved: usize, total: usize, what: &str, elapsed: Duration) {
        self.show(elapsed, solved as f64 / total as f64, || {
            let [solved, total] = [solved, total].map(|count| text::count(count as u64));
            format!("{solved} of {total} {what} solved, {}", text::seconds(elapsed.as_secs_f64()))
        });
    }

    fn show(&mut self, elapsed: Duration, share_done: f64, line: impl FnOnce() -> String) {
        if !self.bar.is_hidden() {
            if elapsed >= FIRST_BAR {
                self.bar.set_message(line());
                self.bar.set_position(self.bar.position().max((share_done * BAR_STEPS) as u64));
            }
        } else if elapsed >= self.next_line {
            self.next_line = elapsed + elapsed.min(SLOWEST_LINES);
            text::tell(format_args!("{}", line()));
        }
    }
}

/// The progress of one solve or one batch.
pub(crate) struct Display {
    stop: Stop,
    /// The target in payoff units.
    target: Option<f64>,
    first_exploitability: Option<f64>,
    meter: Meter,
}

impl Display {
    pub(crate) fn new(stop: Stop, target: Option<f64>) -> Self {
        Self { stop, target, first_exploitability: None, meter: Meter::new() }
    }

    pub(crate) fn show(&mut self, progress: &Progress) {
        self.first_exploitability = self.first_exploitability.or(progress.exploitability);
        self.meter.show(progress.elapsed, self.share_done(progress), || line(progress));
    }

    pub(crate) fn show_batch(&mut self, progress: &BatchProgress) {
        self.meter.show_count(progress.solved, progress.total, "spots", progress.elapsed);
    }

    /// Measures by the condition that is nearest. The way to a target is measured in orders of magnitude.
    fn share_done(&self, progress: &Progress) -> f64 {
        let iterations = self.stop.iterations.map(|cap| progress.iterations as f64 / cap as f64);
        let time = self.stop.time_limit.map(|limit| progress.elapsed.as_secs_f64() / limit.as_secs_f64());
        let target = (self.target.zip(self.first_exploitability).zip(progress.exploitability))
            .map(|((target, first), now)| (first / now).ln() / (first / target).ln());
        [iterations, time, target].into_iter().flatten().fold(0.0, f64::max).min(1.0)
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

fn line(progress: &Progress) -> String {
    let iterations = text::iterations(progress.iterations);
    let time = text::seconds(progress.elapsed.as_secs_f64());
    let exploitability = progress.exploitability.map(|value| format!("exploitability {value:.2e}, "));
    format!("{}{iterations}, {time} on {}", exploitability.unwrap_or_default(), progress.device)
}
