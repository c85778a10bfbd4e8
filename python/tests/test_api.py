import _thread
import json
import math
import multiprocessing
import pickle
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pandas
import pytest
import rcp_check

PACKAGE = "fixtures/passing/results"
LOG = "fixtures/passing/results/paxml/gpt3/result_0.txt"
JOB = {"benchmark": "llama31_8b", "accelerator": "b200", "count": 8}
JOB_FLAGS = "--benchmark llama31_8b --accelerator b200 --count 8"

CALLS = {
    f"check {PACKAGE} --ruleset 4.1 --review": lambda: rcp_check.check(Path(PACKAGE), ruleset=4.1, review=True),
    "rcp show gpt3 --ruleset 4.1 --gbs 6144": lambda: rcp_check.reference("gpt3", ruleset="4.1", gbs=6144),
    f"inspect {LOG} --count 64": lambda: rcp_check.inspect(LOG, count=64),
    f"estimate {JOB_FLAGS} --gbs 16 --fused-loss false": lambda: rcp_check.estimate(**JOB, gbs=16, fused_loss=False),
    f"plan {JOB_FLAGS} --top 2 --price 5": lambda: rcp_check.plan(**JOB, top=2, price=5),
    "published --ruleset 5.0,5.1 --count 8": lambda: rcp_check.published(ruleset=["5.0", 5.1], count=8),
}


def command(arguments):
    program = Path(sys.executable).with_name("rcp-check")
    return subprocess.run([program, *arguments.split()], capture_output=True, text=True, check=False)


def assert_has_declared_fields(record):
    for name in getattr(type(record), "__annotations__", {}):
        assert name in record, f"{type(record).__name__} lacks {name}"
        if isinstance(record[name], rcp_check.Table):
            for row in record[name]:
                assert_has_declared_fields(row)


@pytest.mark.parametrize("arguments", CALLS)
def test_a_function_gives_the_json_of_its_command(arguments):
    report = CALLS[arguments]()
    assert report.to_dict() == json.loads(command(f"{arguments} --format json").stdout)
    assert_has_declared_fields(report)
    assert len(report.to_pandas()) >= 1
    assert pickle.loads(pickle.dumps(report)).to_dict() == report.to_dict()


def test_the_command_has_the_three_statuses():
    statuses = [command(path).returncode for path in [PACKAGE, "fixtures/too-fast", "nowhere"]]
    assert statuses == [0, 1, 2]


def test_the_reference_mean_is_112_steps():
    assert rcp_check.reference("gpt3", ruleset="4.1", gbs=6144).reference_mean == 112 * 6144 * 2048


def test_a_failed_check_is_false_and_raises_nothing():
    report = rcp_check.check("fixtures/too-fast")
    assert not report and report.passed is False
    assert "rcp-too-fast" in [finding.code for finding in report.findings]
    assert rcp_check.check("fixtures/too-fast", rcp_bypass=True).passed


def test_a_report_of_what_cannot_be_done_is_false():
    assert rcp_check.reference("gpt3").reference_mean is None
    assert rcp_check.reference("deepseekv3_671b", gbs=16384) and rcp_check.plan(**JOB)
    assert not rcp_check.reference("deepseekv3_671b", gbs=8)
    assert not rcp_check.reference("gpt3", gbs=100_000)
    assert not rcp_check.plan(**JOB, target_minutes=1)
    assert rcp_check.estimate(**JOB, gbs=16)
    assert not rcp_check.estimate(benchmark="llama31_405b", accelerator="b200", count=8, gbs=1152)
    assert not rcp_check.published(count=7777)


def test_the_cells_of_a_frame_are_taken_as_they_come():
    row = pandas.DataFrame({"gbs": [6144, None]}).iloc[0]
    assert rcp_check.reference("gpt3", ruleset=4.1, gbs=row.gbs).batch_size == 6144
    with_blanks = rcp_check.estimate(**JOB, gbs=16.0, framework=math.nan, tp=pandas.NA)
    assert with_blanks.to_dict() == rcp_check.estimate(**JOB, gbs=16).to_dict()


def test_names_may_be_joined_by_commas():
    assert sorted(rcp_check.check(PACKAGE, only="rcp,seeds").requested_checks) == ["rcp", "seeds"]


def test_a_table_keeps_its_columns_when_it_is_cut_or_empty():
    records = rcp_check.read_log(LOG)
    assert len(records[:3].to_pandas().key) == 3
    assert list(records[:0].to_pandas().key) == []
    assert list(rcp_check.published(count=7777).to_pandas().minutes) == []
    assert repr(records).endswith(f"<{len(records) - 5} more>]")


def test_a_forked_process_can_check():
    assert rcp_check.check(PACKAGE)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        pending = pool.map_async(rcp_check.check, [PACKAGE, "fixtures/too-fast"] * 2)
        assert [report.passed for report in pending.get(timeout=120)] == [True, False] * 2


def test_results_go_into_pandas_in_one_call():
    report = rcp_check.check(PACKAGE)
    minutes = [result.score.minutes for result in report.results]
    assert list(report.to_pandas()["score.minutes"]) == minutes
    assert list(pandas.DataFrame(report.results)["path"]) == [result.path for result in report.results]


def test_an_uneven_split_is_a_list():
    job = {"model": "llama31-8b", "accelerator": "b200", "count": 2, "gbs": 8, "seq": 1024, "pp": 2}
    estimate = rcp_check.estimate(**job, layers_per_stage=[20, 12])
    assert [stage.layers for stage in estimate.stages] == [20, 12]


def test_a_log_keeps_its_nan_and_its_line_numbers(tmp_path):
    log = tmp_path / "log.txt"
    log.write_text('noise\n:::MLLOG {"time_ms": 5, "key": "loss", "value": NaN, "metadata": {"step": 3}}\n')
    [record] = rcp_check.read_log(log)
    assert (record.line, record.key, record.metadata) == (2, "loss", {"step": 3})
    assert math.isnan(record.value)
    assert_has_declared_fields(record)
    assert list(rcp_check.read_log(log).to_pandas()["metadata.step"]) == [3]


def test_a_damaged_record_raises_with_its_line(tmp_path):
    log = tmp_path / "log.txt"
    log.write_text('\n:::MLLOG {"time_ms": 5, "key": \n')
    with pytest.raises(rcp_check.Error, match="log.txt:2"):
        rcp_check.read_log(log)


@pytest.mark.parametrize("function", [rcp_check.check, rcp_check.inspect, rcp_check.read_log])
def test_a_missing_file_raises_pythons_own_error(function):
    with pytest.raises(FileNotFoundError, match="nowhere"):
        function("nowhere")


@pytest.mark.parametrize("keyword", ["config", "data", "custom_rcps"])
def test_so_does_a_missing_file_that_a_keyword_names(keyword):
    with pytest.raises(FileNotFoundError, match="nowhere"):
        rcp_check.check(PACKAGE, **{keyword: "nowhere"})


@pytest.mark.parametrize(
    ("call", "keyword"),
    [
        (lambda: rcp_check.estimate(benchmark="gpt3", count=8, gbs=2048), "accelerator"),
        (lambda: rcp_check.estimate(**JOB, gbs=1.5), "gbs"),
        (lambda: rcp_check.reference("gpt3", gbs=-1), "gbs"),
        (lambda: rcp_check.reference("gpt3", gbs=0), "gbs"),
        (lambda: rcp_check.check(PACKAGE, only="sedes"), "only"),
        (lambda: rcp_check.check(PACKAGE, ruleset="four"), "ruleset"),
        (lambda: rcp_check.check(PACKAGE, ruleset="9.9"), "ruleset"),
        (lambda: rcp_check.reference("gpt3", ruleset="9.9"), "ruleset"),
        (lambda: rcp_check.plan(**JOB, ruleset="9.9"), "ruleset"),
        (lambda: rcp_check.reference("gpt3", gbs=True), "gbs"),
        (lambda: rcp_check.reference("gtp3"), "benchmark"),
        (lambda: rcp_check.estimate(benchmark="llama3_8b", accelerator="b200", count=8), "benchmark"),
        (lambda: rcp_check.estimate(benchmark="gpt3", accelerator="b2000", count=8, gbs=2048), "accelerator"),
        (lambda: rcp_check.estimate(**JOB, measured_with="count=8"), "measured_with"),
        (lambda: rcp_check.published(submitter="nvdia"), "submitter"),
        (lambda: rcp_check.check(PACKAGE, deny="seed-resued"), "deny"),
        (lambda: rcp_check.plan(**JOB, target_minutes=math.nan), "target_minutes"),
    ],
)
def test_a_bad_input_names_its_keyword_and_no_flag(call, keyword):
    with pytest.raises(rcp_check.InputError) as raised:
        call()
    assert raised.value.keywords == [keyword]
    assert "--" not in str(raised.value)


@pytest.mark.parametrize(("keyword", "value"), [("tp", 0), ("tp", 3), ("precision", "fp4")])
def test_an_impossible_job_names_the_keyword_at_fault(keyword, value):
    job = {"model": "llama31-8b", "accelerator": "h100-sxm", "count": 16, "seq": 8192, "gbs": 64}
    with pytest.raises(rcp_check.InputError) as raised:
        rcp_check.estimate(**job, **{keyword: value})
    assert raised.value.keywords == [keyword]


def test_an_input_that_a_config_leaves_open_comes_with_the_reason(tmp_path):
    script = tmp_path / "run.sh"
    script.write_text("python x.py --bf16 --micro-batch-size $SIZE")
    job = {"model": "llama31-8b", "accelerator": "h100-sxm", "count": 16, "seq": 8192, "gbs": 64}
    with pytest.raises(rcp_check.InputError, match="SIZE is not set") as raised:
        rcp_check.estimate(**job, config=[script])
    assert raised.value.keywords == ["mbs"]


def test_a_misspelt_keyword_gets_a_hint():
    with pytest.raises(TypeError, match="did you mean 'precision'"):
        rcp_check.estimate(**JOB, precison="fp8")


@pytest.mark.parametrize("arguments", CALLS)
def test_other_threads_run_while_it_works(arguments):
    has_begun = threading.Event()
    has_ended = threading.Event()

    def work():
        has_begun.set()
        for _ in range(20):
            CALLS[arguments]()
        has_ended.set()

    # With no switches by the clock, this thread wakes early only if the other lets go of the GIL.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        worker = threading.Thread(target=work)
        worker.start()
        has_begun.wait()
        woke_early = not has_ended.is_set()
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert woke_early and has_ended.is_set()


def test_an_interrupt_ends_a_search():
    events = []
    # A job in the background starts with the signal ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, _thread.interrupt_main).start()
    # A profiler is told whether a compiled function returned or raised.
    sys.setprofile(lambda _, event, function: events.append(event) if function is rcp_check._native.plan else None)
    try:
        with pytest.raises(KeyboardInterrupt):
            rcp_check.plan(benchmark="deepseekv3_671b", accelerator="gb200", target_minutes=30, exhaustive=True)
    finally:
        sys.setprofile(None)
        signal.signal(signal.SIGINT, handler)
    assert events == ["c_call", "c_exception"]
