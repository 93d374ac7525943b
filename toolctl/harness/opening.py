"""Puts a project's pipeline together with its traces and its state."""

from pathlib import Path

from toolctl.contracts.finding import traces_beside
from toolctl.contracts.project import Project
from toolctl.harness.pipeline import Pipeline
from toolctl.ledger.ledger import Ledger, state_location


def pipeline_for(project: Project, traces: Path | None = None) -> Pipeline:
    folder = traces.absolute() if traces else traces_beside(project.origin.document.file)
    return Pipeline(project, folder, Ledger(*state_location(project.state, project.folder)))
