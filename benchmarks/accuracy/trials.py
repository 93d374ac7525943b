"""Plants each fault in each run, and has toolctl and tracelint judge the outcome."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import yaml

from benchmarks.accuracy.faults import FAULTS, Spoilt
from benchmarks.accuracy.sites import sites_in
from benchmarks.accuracy.subjects import HERE, Subject
from benchmarks.measuring import peer_environment, peer_program
from toolctl import diagnose


@dataclass
class Trial:
    subject: Subject
    spoilt: Spoilt
    fault: str = ""
    stage: str | None = None
    tool: str = ""
    has_definitions: bool = True

    def log(self, run_id):
        tools = {"tools": self.subject.tools} if self.has_definitions else {}
        return {"id": run_id, "messages": self.spoilt.messages, **tools}

    def config(self):
        if not self.spoilt.contract and not self.spoilt.rules:
            return None
        tools = {tool["function"]["name"]: {} for tool in self.subject.tools}
        policy = {"policy": {"rules": self.spoilt.rules}} if self.spoilt.rules else {}
        return {"tools": tools | {self.tool: self.spoilt.contract}, **policy}


def planted(subjects, folder):
    """Half of the trials carry no tool definitions, as many logs do not."""
    wordings = yaml.safe_load((HERE / folder / "wordings.yaml").read_text(encoding="utf-8"))
    for name, (stage, plant) in FAULTS.items():
        for number, subject in enumerate(subjects):
            random = Random(f"{name} {subject.id} {number}")
            sites = sites_in(subject, wordings, random)
            random.shuffle(sites)
            site, spoilt = next(((s, made) for s in sites if (made := plant(s))), (None, None))
            if spoilt:
                is_defined = spoilt.needs_definitions or random.random() < 0.5
                yield Trial(subject, spoilt, name, stage, site.tool, is_defined)


def untouched(subjects, *, has_definitions=True):
    return [Trial(s, Spoilt(s.messages), has_definitions=has_definitions) for s in subjects]


def diagnosed(trials):
    """toolctl's diagnosis of each trial, in order."""
    by_config, found = {}, {}
    for number, trial in enumerate(trials):
        by_config.setdefault(json.dumps(trial.config()), []).append(trial.log(str(number)))
    with TemporaryDirectory() as folder:
        log, config = Path(folder, "log.jsonl"), Path(folder, "tools.yaml")
        for settings, logs in by_config.items():
            write_lines(log, logs)
            config.write_text(settings)
            report = diagnose(log, config=None if settings == "null" else config)
            found |= {int(run.id): run for run in report.runs}
    return [found[number] for number in range(len(trials))]


def linted(trials):
    """For each trial, the stages that tracelint's findings belong to."""
    cases = [{"messages": t.spoilt.messages, "tools": peer_tools(t)} for t in trials]
    command = [peer_program(), "-P", HERE / "peer.py"]
    found = subprocess.check_output(
        command, input=json.dumps(cases), text=True, env=peer_environment()
    )
    return json.loads(found)


def peer_tools(trial):
    """Always the definitions, which tools write, and as much of the contract as it takes."""
    tools = {}
    for function in (tool["function"] for tool in trial.subject.tools):
        name = function["name"]
        contract = trial.spoilt.contract if name == trial.tool else {}
        requires = [{"tool": needed} for needed in contract.get("requires", ())]
        tools[name] = {
            "schema": function["parameters"],
            "output_schema": contract.get("output_schema"),
            "metadata": {"side_effecting": name in trial.subject.writes, "requires": requires},
        }
    return tools


def write_lines(file, values):
    file.write_text("".join(f"{json.dumps(value)}\n" for value in values), encoding="utf-8")
