//! Numbers as users type them. Rust's own parser also takes signs, exponents, `inf` and `NaN`, and in a spot some of
//! those mean something else: `2e200%` is a geometric size, and `raise +40` could be a raise by 40.

/// Reads digits with perhaps a decimal point, such as `33` or `.5`.
pub(super) fn plain(text: &str) -> Option<f64> {
    if text.contains(['e', 'E']) { None } else { unsigned(text) }
}

/// Reads a finite number that may also have an exponent, such as `2.5e-05`.
pub(super) fn unsigned(text: &str) -> Option<f64> {
    let number: f64 = text.parse().ok()?;
    (number.is_finite() && !text.starts_with(['+', '-'])).then_some(number)
}
