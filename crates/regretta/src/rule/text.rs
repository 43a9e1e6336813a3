//! A rule as text, such as `dcfr(gamma=3)`.

use std::fmt;
use std::str::FromStr;

use super::Rule;
use crate::{Error, Result};

impl FromStr for Rule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, rest) = text.split_once('(').unwrap_or((text, ")"));
        let named = Self::named();
        let Some(mut rule) = named.iter().copied().find(|rule| rule.name().eq_ignore_ascii_case(name.trim()))
        else {
            let names: Vec<_> = named.iter().map(Self::name).collect();
            return Err(Error::input(format!("unknown rule `{name}`; the rules are {}", names.join(", "))));
        };
        let Some(list) = rest.trim_end().strip_suffix(')') else {
            return Err(Error::input(format!("the rule `{text}` does not end with `)`")));
        };
        let mut given = Vec::new();
        for setting in list.split(',').map(str::trim).filter(|setting| !setting.is_empty()) {
            let parsed = setting
                .split_once('=')
                .and_then(|(name, value)| Some((name.trim(), value.trim().parse().ok()?)));
            let Some((parameter, value)) = parsed else {
                return Err(Error::input(format!("`{setting}` in a rule should look like `gamma=2.5`")));
            };
            if given.contains(&parameter) {
                return Err(Error::input(format!("the rule `{text}` gives `{parameter}` twice")));
            }
            given.push(parameter);
            rule = rule.with(parameter, value)?;
        }
        Ok(rule)
    }
}

/// Writes the name, with the parameters that differ from their defaults. The text parses back to the same rule.
impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let defaults: Vec<_> = Self::named()
            .iter()
            .filter(|rule| rule.family == self.family)
            .flat_map(Self::parameters)
            .collect();
        let changed = self.parameters().into_iter().filter(|parameter| !defaults.contains(parameter));
        let settings: Vec<_> = changed.map(|(name, value)| format!("{name}={value}")).collect();
        if settings.is_empty() {
            f.write_str(self.name())
        } else {
            write!(f, "{}({})", self.name(), settings.join(","))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_parses_back_from_its_text() {
        for rule in Rule::named() {
            assert_eq!(rule.to_string().parse::<Rule>().unwrap(), rule);
            let changed = rule.with("gamma", 0.1).unwrap();
            assert_eq!(changed.to_string().parse::<Rule>().unwrap(), changed);
        }
        assert_eq!(" DCFR( alpha = 1.5, beta=0 ) ".parse::<Rule>().unwrap(), Rule::DCFR);
    }

    #[test]
    fn the_text_that_files_keep_of_the_rule_for_spots_still_parses() {
        let kept = "ladcfr(alpha=1.5,beta=0,gamma=4,damping=3,boost=0.25,fade=300,lookahead=0.6)";
        assert_eq!(kept.parse::<Rule>().unwrap(), Rule::LADCFR);
    }

    #[test]
    fn a_bad_rule_names_the_cause() {
        for (text, cause) in [
            ("mccfr", "cfr, cfr+, lcfr, dcfr, dcfr+, pcfr+, sapcfr+, pdcfr+, ladcfr"),
            ("ladcfr(lookahead=2)", "between 0 and 1,"),
            ("cfr+(alpha=2)", "no parameter `alpha`; it has gamma, tremble"),
            ("dcfr(alpha=1,5)", "`5` in a rule"),
            ("dcfr(alpha=1", "does not end with `)`"),
            ("dcfr(beta=1,beta=2)", "twice"),
            ("dcfr(gamma=-1)", "between 0 and 1000"),
            ("dcfr(alpha=nan)", "not NaN"),
        ] {
            let message = text.parse::<Rule>().unwrap_err().to_string();
            assert!(message.contains(cause), "{text}: {message}");
        }
    }
}
