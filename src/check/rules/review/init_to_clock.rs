//! How long a run takes to start its clock.

use crate::check::input::LogInput;
use crate::check::kind::Check;
use crate::check::review_rules::ReviewRules;
use crate::check::rule::{Group, Judge, Rule};
use crate::finding::{Finding, Place, codes};
use crate::text::number;

codes! {
    INIT_TO_CLOCK: Warning "init-to-clock",
        "More time passes before a run's clock starts than initialisation may take.",
        "Up to 30 minutes of initialisation stay out of the score, or 240 in the open division. \
         The official checker measures them up to init_stop, and so misses the time from there to \
         run_start. Shorten the initialisation, or start the clock sooner.",
        rule = RUN_RESULTS;
}

pub const GROUP: Group = Group {
    codes: CODES,
    rules: &[Rule::new(
        Check::Compliance,
        Judge::ReviewLog(init_to_clock),
    )],
};

const MINUTE_MS: f64 = 60_000.0;

fn init_to_clock(input: &LogInput<'_>, _: &ReviewRules) -> Vec<Finding> {
    let log = input.log;
    let earliest = log
        .records("init_start")
        .min_by(|a, b| a.time_ms.total_cmp(&b.time_ms));
    let (Some(init), Some(start), Some(limit)) = (earliest, log.first("run_start"), limit(input))
    else {
        return Vec::new();
    };
    let minutes = (start.time_ms - init.time_ms) / MINUTE_MS;
    let breaks_logging_rules = log
        .first("init_stop")
        .is_some_and(|stop| (stop.time_ms - init.time_ms) / MINUTE_MS >= limit);
    if minutes <= limit || breaks_logging_rules {
        return Vec::new();
    }
    let finding = INIT_TO_CLOCK
        .finding(format!(
            "run_start comes {minutes:.2} minutes after init_start, expected at most {}",
            number(limit)
        ))
        .on_line(start.line)
        .with_related([Place::new(&log.path, Some(init.line))])
        .with_help("shorten the initialisation, or start the clock sooner");
    vec![finding]
}

/// In minutes: the one that the logging rules set for `init_stop`.
fn limit(input: &LogInput<'_>) -> Option<f64> {
    let name = &input.benchmark?.name;
    let ruleset = input.book.resolve(input.round, name, input.run.division());
    let mut rules = ruleset.rules_of("init_stop");
    Some(rules.find_map(|rule| rule.within.as_ref())?.minutes)
}

#[cfg(test)]
mod tests {
    use crate::check::testing::Case;

    #[test]
    fn the_time_behind_init_stop_counts() {
        let mut case = Case::gpt3().under_review();
        case.run(0).delay("init_start", -1500.0);
        case.run(0).delay("init_stop", -300.0);
        assert_eq!(case.codes(), ["init-to-clock"]);
        case.run(0).delay("init_start", 60.0);
        assert!(case.codes().is_empty());
    }
}
