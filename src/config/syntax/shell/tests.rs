use proptest::prelude::*;

use super::files::Files;
use super::script::{Script, read};
use crate::config::syntax::error::Error;
use crate::config::syntax::settings::{Resolved, Settings};

fn follow(source: &str) -> Result<Script, Error> {
    read(source, &"job.sh".into(), &Settings::default(), Files::None)
}

/// What the script leaves in the variable X.
fn x_after(source: &str) -> Resolved {
    let script = follow(source).map_err(|error| error.to_string())?;
    match script.variables.written("X") {
        Some(setting) => setting.value.clone(),
        None => Ok("unset".to_owned()),
    }
}

/// Each with the value that Bash 5.2 leaves in X.
const AS_IN_BASH: &[(&str, &str)] = &[
    ("X=1; export X=2 # X=3", "2"),
    ("A=6 B=4\nX=$(( (A + $B) / 3 * 2 ** 2 - 7 % 4 ))", "9"),
    ("X=$((1 < 2 && 3 > 4 ? 5 : 0x10 + 010))", "24"),
    (": \"${X:=7}\"; X=${X:-1}${Y:-${Z-8}}${X:+9}", "789"),
    ("X=1; unset X", "unset"),
    ("X=a; X+=' b'; X=\"$X \\\"c\\\" \\$d\"", "a b \"c\" $d"),
    (
        "A=(one # two\n \"three four\"); A+=(five); X=${#A[@]}${A[1]}",
        "3three four",
    ),
    (
        "N=9; if [[ $N -gt 9 ]]; then X=a; \
         elif [ \"$N\" = 9 -a -z \"$U\" ]; then X=b; else X=c; fi",
        "b",
    ),
    (
        "if [[ ! ( a == b || abc == a*c ) ]]; then X=1; else X=2; fi",
        "2",
    ),
    (
        "S=13b\ncase $S in\n 7b|8b) X=1;;\n (1?b) X=2 ;;\n *) X=3\nesac",
        "2",
    ),
    ("X=$( [[ ${NET:-} == fast ]] && echo yes || echo no )", "no"),
    (
        "f() { local X=$1; Y=$(($X * 2)); return; Y=0; }\nX=1; f 4; X=$X$Y",
        "18",
    ),
    ("X=0; for n in 1 2 3; do ((X += n)); done; let X=X*2", "12"),
    ("X=1; (X=2); X=3 true; echo a | X=4", "1"),
    (
        "cat <<-'END' >/dev/null\nX=2 )\nEND\nX=`expr 6 \\* 7`",
        "42",
    ),
    (
        "F=/a/b_c.tar.gz; X=${F##*/}:${F%.*}:${F/b_/}:$(basename $(dirname $F))",
        "b_c.tar.gz:/a/b_c.tar:/a/c.tar.gz:a",
    ),
    ("X=1; f() { for a do :; done; }", "1"),
    ("X=1\nexit 0\nX=2", "1"),
    (
        "for n in 8 4 2; do if ((12 % n == 0)); then X=$n; break; fi; done; X+=.",
        "4.",
    ),
    ("for n in 2 4; do [ $n = 4 ] && continue; X=$n; done", "2"),
    (
        "f() { for n in 2 4; do X=$n; return; done; X=0; }; f; X+=.",
        "2.",
    ),
    ("X=1; break; X=2", "2"),
    (
        "case a in a) X=1;& b) X+=2;;& c) X+=3;; a) X+=4;; *) X+=5; esac",
        "124",
    ),
    (
        "f() { [ $1 -gt 8 ] && return 0; return 1; }; f 9 && X=a; f 2 || X+=b",
        "ab",
    ),
    (
        "f() { if [ $1 = a ]; then true; else false; fi; }; X=1; f b && X=2",
        "1",
    ),
    ("f() { shift; X=$1; }; f 2 4; set -- 5; X+=${1:-1}", "45"),
    (
        "E=; X=1; [ $E = a ] && X=2; [ \"$E\" -ne 1 ] && X=3; [ a = '*' ] && X=4",
        "1",
    ),
    ("f() { X=${T:-1}; }; T=4 f; X+=${T:-2}", "42"),
    ("X=1; f() { local X; X=4; }; f; ((++X))", "2"),
    ("A=(); X=${#A[@]}; A+=(3 4); X+=${A[0]}${A[-1]}", "034"),
];

#[test]
fn values_are_those_of_bash() {
    for (source, expected) in AS_IN_BASH {
        assert_eq!(x_after(source).as_deref(), Ok(*expected), "{source}");
    }
}

#[test]
fn what_reading_cannot_tell_is_never_guessed() {
    for (source, reason) in [
        ("X=$(nvidia-smi -L | wc -l)", "running `wc`"),
        ("X=$((NODES * 8))", "$NODES is not set"),
        ("X=${NODES}0", "$NODES is not set"),
        ("X=$1", "an argument of the script"),
        ("X=1; if grep -q a b; then X=2; fi", "condition at job.sh:1"),
        (
            "if [ $1 = big ]; then X=2; else X=1; fi",
            "condition at job.sh:1",
        ),
        ("X=1\n[ -d /data ] || unset X", "condition at job.sh:2"),
        ("X=1; read X Y <<< '4 2'", "set by `read`"),
        ("X=1; printf -v X %d 4", "set by `printf`"),
        ("X=1; eval export X=4", "set by `eval`"),
        ("A=(1 1); A[0]=4; X=${A[0]}", "assigned by index"),
        ("A=([7]=4); X=${A[7]:-1}", "assigned by index"),
        ("A=($(nproc)); X=${A[1]:-1}", "running `nproc`"),
        ("X=1; if Y=$(grep a b); then X=2; fi", "condition at"),
        ("X=1; f() { grep a b && return; X=4; }; f", "condition at"),
        (
            "X=1; f() { grep a b || return 1; :; }; f && X=4",
            "condition at",
        ),
        (
            "for n in 1 2; do X=$n; grep a b && break; done",
            "condition at",
        ),
        (
            "for a in 1 2; do for b in 1; do X=$a; break 2; done; done",
            "several loops",
        ),
        ("X=$((1 / 0))", "1 / 0 has no value"),
        ("A=A; X=$((A))", "refers to itself"),
    ] {
        assert!(
            x_after(source).is_err_and(|found| found.contains(reason)),
            "{source}: {:?}",
            x_after(source)
        );
    }
}

#[test]
fn guards_and_options_that_are_not_given_change_nothing() {
    for source in [
        "f() { [ -d /data ] || return 1; X=2; }; f",
        "for n in 1; do grep a b && break; done; X=2",
        "f() { grep a b && return; }; f; X=2",
        "X=2; f() { while [ $# -gt 0 ]; do case $1 in -x) X=$2;; esac; done; }; f \"$@\"",
    ] {
        assert_eq!(x_after(source).as_deref(), Ok("2"), "{source}");
    }
}

#[test]
fn runaway_scripts_are_refused() {
    let nested = format!("X={}1{}", "$(echo ".repeat(100), ")".repeat(100));
    let wide = format!(
        "L='{}'; for a in $L; do for b in $L; do for c in $L; do :; done; done; done",
        "1 ".repeat(999)
    );
    for (source, limit) in [
        (format!("X=ab\n{}", "X=$X$X\n".repeat(64)), "1 MiB"),
        ("f() { f; f; }; f".to_owned(), "64 levels"),
        (nested, "64 levels"),
        (wide, "64 MiB"),
    ] {
        assert!(
            x_after(&source).is_err_and(|found| found.contains(limit)),
            "{limit}"
        );
    }
}

proptest! {
    #![proptest_config(crate::stats::seeded())]

    #[test]
    fn a_damaged_script_is_read_or_refused_with_its_line(
        index in 0..AS_IN_BASH.len(),
        at in any::<prop::sample::Index>(),
        noise in "[\"'`$(){}\\[\\];&|<>#\\\\\n é]{1,4}"
    ) {
        let mut source = AS_IN_BASH[index].0.to_owned();
        source.insert_str(at.index(source.len()), &noise);
        if let Err(error) = follow(&source) {
            prop_assert!(error.to_string().starts_with("job.sh:"));
        }
    }
}
