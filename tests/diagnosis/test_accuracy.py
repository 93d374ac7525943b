"""Floors under the figures that python -m benchmarks.accuracy prints."""

from benchmarks.accuracy.subjects import labelled_runs, written_runs
from benchmarks.accuracy.trials import diagnosed, planted, untouched
from tests.support import reference_data
from toolctl import diagnose


def test_planted_faults_are_blamed_on_their_stage():
    trials = list(planted(written_runs("development"), "development"))
    causes = zip(trials, (run.cause for run in diagnosed(trials)), strict=True)
    right = sum(cause is not None and cause.stage == trial.stage for trial, cause in causes)
    assert right / len(trials) >= 0.95


def test_no_written_passing_run_is_called_failed():
    for has_definitions in (True, False):
        runs = diagnosed(untouched(written_runs("development"), has_definitions=has_definitions))
        assert [run.cause for run in runs if run.cause] == []


def test_real_passing_runs_raise_few_alarms():
    reference_data("labelled")
    runs = diagnosed(untouched(labelled_runs("passing")))
    doubted = [run for run in runs if any(each.stage == "observation" for each in run.findings)]
    assert len(doubted) / len(runs) <= 0.02
    assert sum(run.status == "failed" for run in runs) / len(runs) <= 0.08


def test_expectations_agree_with_the_checker():
    folder = reference_data("labelled")
    logs = (folder / "passing.jsonl", folder / "failed.jsonl")
    runs = diagnose(logs, expect=folder / "expected.json").runs
    assert sum((run.status == "failed") == run.id.startswith("failed") for run in runs) >= 79


def test_agents_that_call_tools_by_writing_are_left_alone():
    logs = ("openinference/smolagents.json", "atif/openhands-no-function-calling.json")
    runs = diagnose(reference_data("logs", log) for log in logs).runs
    assert [run.findings for run in runs] == [[], []]
