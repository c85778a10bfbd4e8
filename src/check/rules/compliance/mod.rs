//! Whether one log meets the rules of its round, benchmark and division.

mod context;
mod integrity;
mod join;
mod official_order;
mod order;
mod presence;
mod series;
mod values;

use self::context::LogContext;
pub use self::context::variables;
pub use self::integrity::check_integrity;
pub use self::presence::{KEY_MISSING, KEY_REPEATED};
pub use self::values::METRIC_NOT_FINITE;
use crate::catalog::rules::{Division, KeyRule, KeyRules, RuleBook, Ruleset, same_value};
use crate::catalog::{Method, Round};
use crate::check::differs::{OFFICIAL_DIFFERS, differs};
use crate::check::input::{LogInput, Stage};
use crate::check::kind::Check;
use crate::check::methods::METHODS_DISAGREE;
use crate::check::rule::{Fails, Group, Judge, Rule};
use crate::finding::{Code, Finding, Severity, codes};
use crate::log::{BENCHMARK_KEY, DIVISION_KEY, Log, Logged};
use crate::text;

codes! {
    UNKNOWN_BENCHMARK: Error "unknown-benchmark",
        "A log or folder names no benchmark of the round.",
        "Each round has its own list of benchmarks, and the official checker passes over a \
         folder with any other name without failing. Correct the name, or give the right round \
         with --ruleset.",
        rule = BENCHMARKS;
}

pub const GROUP: Group = Group {
    codes: CODES,
    rules: &[
        Rule::new(Check::Compliance, Judge::Log(integrity))
            .always()
            .failing(Fails::Run),
        Rule::new(Check::Compliance, Judge::Log(logging_rules)).failing(Fails::Run),
    ],
};

/// The codes of this module's parts.
pub const CODE_GROUPS: &[&[&Code]] = &[
    integrity::CODES,
    order::CODES,
    presence::CODES,
    series::CODES,
    values::CODES,
];

fn integrity(input: &LogInput<'_>) -> Vec<Finding> {
    check_integrity(input.log)
}

fn logging_rules(input: &LogInput<'_>) -> Vec<Finding> {
    let log = input.log;
    // The rules have nothing to add about a file that is empty or holds two runs.
    if log.record_count == 0 || integrity::second_run(log).is_some() {
        return Vec::new();
    }
    let method = input.options.method;
    let mut found = check_by(method, input);
    let is_cut_short = input.stage == Stage::Finished && log.first("run_stop").is_none();
    if is_cut_short && found.iter().any(|finding| finding.code == KEY_MISSING) {
        // Such a log lacks all that would have followed, which one finding says best.
        found = check_by(
            method,
            &LogInput {
                stage: Stage::Running,
                ..*input
            },
        );
        found.push(
            KEY_MISSING
                .finding("the log ends without run_stop: the run died, or the file is cut short")
                .with_help("restore the whole log, or replace the run"),
        );
    } else if input
        .benchmark
        .is_some_and(|benchmark| input.book.depends_on_method(&benchmark.name))
    {
        let by_other = check_by(method.other(), input);
        found.extend(disagreement(method.other(), &found, &by_other));
    }
    found
}

/// Says so if the log complies by one method only.
fn disagreement(other: Method, found: &[Finding], by_other: &[Finding]) -> Option<Finding> {
    let other = other.name();
    let (mut finding, cause) = match (first_fault(found), first_fault(by_other)) {
        (Some(fault), None) => {
            let finding = METHODS_DISAGREE.finding(format!("--method {other} accepts this log"));
            (finding.with_severity(Severity::Note), fault)
        }
        (None, Some(fault)) => {
            let message = format!("--method {other} fails this log: {}", fault.message);
            (METHODS_DISAGREE.finding(message), fault)
        }
        _ => return None,
    };
    finding.line = cause.line;
    finding.rule = cause.rule;
    Some(
        finding.with_help(
            "the official method decides; raise the difference with the review committee",
        ),
    )
}

fn first_fault(findings: &[Finding]) -> Option<&Finding> {
    findings
        .iter()
        .find(|finding| finding.severity == Severity::Error && finding.code != OFFICIAL_DIFFERS)
}

/// Judges a log by the benchmark and division that it names, or else by its folder's benchmark. An
/// error among the findings means that it does not comply.
fn check_by(method: Method, input: &LogInput<'_>) -> Vec<Finding> {
    let fallback = input.benchmark.map_or("", |benchmark| &benchmark.name);
    check_log(
        method,
        input.log,
        input.book,
        input.round,
        fallback,
        input.stage,
    )
}

pub fn check_compliance(
    log: &Log,
    book: &RuleBook,
    round: &Round,
    fallback: &str,
    stage: Stage,
) -> Vec<Finding> {
    check_log(Method::Official, log, book, round, fallback, stage)
}

fn check_log(
    method: Method,
    log: &Log,
    book: &RuleBook,
    round: &Round,
    fallback: &str,
    stage: Stage,
) -> Vec<Finding> {
    let (named, spelling) = (log.text_of(BENCHMARK_KEY), log.text_of(DIVISION_KEY));
    if stage == Stage::Running && (named.is_none() || spelling.is_none()) {
        // Until both are known, any rule may yet be replaced.
        return Vec::new();
    }
    let division = Division::meant_by(spelling.as_deref().unwrap_or_default());
    let ruleset = book.resolve_by(
        method,
        round,
        named.as_deref().unwrap_or(fallback),
        division,
    );
    let context = LogContext {
        log,
        stage,
        division,
    };
    let mut found = Vec::from_iter(check_benchmark(log, round, &ruleset));
    for rules in &ruleset.keys {
        if applies(rules, log) {
            found.extend(check_key(context, rules));
        }
    }
    for keys in &ruleset.either {
        found.extend(presence::check_either(context, keys));
    }
    for join in &ruleset.joins {
        found.extend(join::check(context, join));
    }
    found
}

/// `what` says whose name it is.
pub fn unknown_benchmark(what: &str, name: &str, round: &Round) -> Finding {
    let hint = text::did_you_mean(name, round.benchmarks.iter().map(String::as_str));
    UNKNOWN_BENCHMARK
        .finding(format!("{what} `{name}` is not part of {}{hint}", round.id))
        .with_note(format!(
            "the round has {}",
            text::list(&round.benchmarks, "and")
        ))
        .with_help("correct the name, or give the right round with --ruleset")
}

fn check_benchmark(log: &Log, round: &Round, ruleset: &Ruleset) -> Option<Finding> {
    let name = log.text_of(BENCHMARK_KEY)?;
    let finding = if !round.has(&name) {
        unknown_benchmark("the log's benchmark", &name, round)
    } else if let Some(reason) = &ruleset.refused {
        UNKNOWN_BENCHMARK
            .finding(reason)
            .with_help("submit to the other division")
    } else {
        let reason = ruleset.official_crashes.as_ref()?;
        differs(format!(
            "the official checker stops with an error, since {reason}"
        ))
        .with_severity(Severity::Note)
    };
    Some(finding.on_line(log.first(BENCHMARK_KEY)?.line))
}

/// Whether the log has the values on which the rules depend.
pub fn applies(rules: &KeyRules, log: &Log) -> bool {
    rules.when.iter().all(|(key, literal)| {
        log.first(key)
            .is_some_and(|record| same_value(&record.value(), &literal.0))
    })
}

fn check_key(context: LogContext<'_>, rules: &KeyRules) -> Vec<Finding> {
    let key = rules.key.as_str();
    let mut found = Vec::from_iter(presence::check_count(context, key, rules.count));
    if rules.only_counts {
        return found;
    }
    let Some(first) = context.log.first(key) else {
        return found;
    };
    for rule in &rules.rules {
        found.extend(order::check(context.log, key, rule, &first));
        found.extend(presence::check_metadata(context.log, key, rule));
        found.extend(check_values(context, key, rule, &first));
    }
    found
}

fn check_values(
    context: LogContext<'_>,
    key: &str,
    rule: &KeyRule,
    first: &Logged<'_>,
) -> Vec<Finding> {
    let log = context.log;
    // No other rule may ask for the key, if a user's rule file has forgotten it.
    if let Some(missing) = rule
        .variables()
        .into_iter()
        .find(|name| log.first(name).is_none())
    {
        let finding = KEY_MISSING
            .finding(format!(
                "{key} cannot be checked without {missing}, which is not logged"
            ))
            .on_line(first.line)
            .with_help(format!("log {missing}"));
        return Vec::from_iter(context.if_finished(finding));
    }
    let mut found = values::check(context, key, rule);
    found.extend(series::check(context, key, rule));
    if found.is_empty() {
        found.extend(official_order::check(log, key, rule, first));
    }
    found
}
