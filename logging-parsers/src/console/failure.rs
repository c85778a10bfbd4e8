//! What Python, a device's runtime and the launchers print when a job dies.

use super::event::{Failure, Found, Framework, Kind};
use super::fields::pattern;

pub fn read(line: &str) -> Option<Found> {
    if !may_tell_of_failure(line) {
        return None;
    }
    let failures = cause(line).into_iter().chain(exit(line));
    let kinds: Vec<Kind> = failures.map(Kind::Failure).collect();
    if kinds.is_empty() {
        return None;
    }
    Some(Framework::Runtime.says(kinds))
}

/// A quick test that rules out most lines. Every line that tells of a failure must pass it.
fn may_tell_of_failure(line: &str) -> bool {
    pattern!(
        r"[Ee]rror|Exception|[Ss]ignal|SIG|Killed|core dumped|NaN|Interrupt|Watchdog",
        r"|out of memory|RESOURCE_EXHAUSTED|exits with|access fault",
    )
    .is_match(line)
}

fn cause(line: &str) -> Option<Failure> {
    let out_of_memory = pattern!(
        r"OutOfMemoryError: |(?:CUDA|HIP|XPU)(?: error:)? out of memory\.",
        r"|RESOURCE_EXHAUSTED: .*(?:[Oo]ut of memory|allocat)|Error: .*out of memory",
        r"|error: .*(?:oom[-_]kill|Out Of Memory)",
    );
    let loss_not_finite =
        pattern!(r"Error: .*found (?:NaN|Inf) in local |Aborting training due to NaN");
    let cancelled = pattern!(
        r"error: \*\*\* (?:JOB|STEP) .* CANCELLED AT |srun: error: .*: (?:Terminated|Interrupt)",
        r"|SignalException: |Signal (?:2|15) \(SIG[A-Z]+\) received|(?:^|: )KeyboardInterrupt\s*$",
        r"|\[exiting program after receiving SIG",
    );
    let killed = pattern!(
        r"srun: error: .*: (?:Killed|Segmentation fault|Aborted|Bus error)",
        r"|Signal [0-9]+ \(SIG[A-Z]+\) received|exited on signal [0-9]+",
        r"|line [0-9]+: +[0-9]+ Killed|\(core dumped\)|Fatal Python error: ",
        r"|^Killed\s*$|Memory access fault by GPU node-",
    );
    let exception = pattern!(
        r"(?:^|[:\]]\s*)(?:[A-Za-z_][A-Za-z0-9_]*\.)*(?:[A-Z][A-Za-z]*Error|Exception): ",
        r"|Watchdog caught collective operation timeout",
    );
    let causes = [
        (out_of_memory, Failure::OutOfMemory),
        (loss_not_finite, Failure::LossNotFinite),
        (cancelled, Failure::Cancelled),
        (killed, Failure::Killed),
        (exception, Failure::Exception),
    ];
    // torchrun's own exception only says that a worker has ended.
    if line.contains("ChildFailedError") {
        return None;
    }
    let (_, failure) = causes.iter().find(|(words, _)| words.is_match(line))?;
    Some(*failure)
}

fn exit(line: &str) -> Option<Failure> {
    let launcher = pattern!(
        r"srun: error: [^ ]+: tasks? [0-9,-]+: |errors\.ChildFailedError",
        r"|exited on signal [0-9]+|exits with return code = -?[1-9]",
    );
    if launcher.is_match(line) {
        Some(Failure::Exited)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::Failure::*;
    use super::*;

    fn failures(line: &str) -> Vec<Kind> {
        read(line).map_or(Vec::new(), |found| found.kinds)
    }

    #[test]
    fn each_way_to_die_is_told_apart() {
        let cases: [(&str, &[Failure]); 17] = [
            (
                "3: torch.OutOfMemoryError: HIP out of memory. Tried",
                &[OutOfMemory],
            ),
            (
                "XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory while",
                &[OutOfMemory],
            ),
            (
                "slurmstepd: error: Detected 1 oom_kill event in StepId=7.0.",
                &[OutOfMemory],
            ),
            (
                "srun: error: n1: task 0: Out Of Memory",
                &[OutOfMemory, Exited],
            ),
            (
                "ValueError: Rank 3: found NaN in local forward loss",
                &[LossNotFinite],
            ),
            (
                "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-01-01",
                &[Cancelled],
            ),
            (
                "traceback : Signal 15 (SIGTERM) received by PID 7",
                &[Cancelled],
            ),
            ("Killed", &[Killed]),
            ("Memory access fault by GPU node-2 (Agent", &[Killed]),
            ("[exiting program after receiving SIGTERM.]", &[Cancelled]),
            ("[rank0]: KeyboardInterrupt", &[Cancelled]),
            (
                "traceback : Signal 9 (SIGKILL) received by PID 7",
                &[Killed],
            ),
            (
                "srun: error: n1: tasks 0-3,5: Segmentation fault",
                &[Killed, Exited],
            ),
            ("run.sh: line 9:  4711 Killed    python train.py", &[Killed]),
            (
                "[rank1]: torch.distributed.DistBackendError: NCCL error",
                &[Exception],
            ),
            (
                "srun: error: n1: task 0: Exited with exit code 1",
                &[Exited],
            ),
            (
                "torch.distributed.elastic.multiprocessing.errors.ChildFailedError: ",
                &[Exited],
            ),
        ];
        for (line, expected) in cases {
            let expected: Vec<Kind> = expected.iter().copied().map(Kind::Failure).collect();
            assert_eq!(failures(line), expected, "{line}");
        }
    }

    #[test]
    fn the_words_of_a_healthy_job_are_no_failure() {
        for line in [
            "Import of fused_bias failed with: Traceback (most recent call last):",
            "# lower this if you see CUDA out of memory errors",
            "slurmstepd: error: NVML: Failed to get running procs",
            "srun: error: Unable to create step for job 7, retrying",
            "    except RuntimeError:",
            "Registered a handler for SIGTERM",
        ] {
            assert_eq!(failures(line), [], "{line}");
        }
    }
}
