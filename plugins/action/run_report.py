# Copyright: The nodemedic.slurm contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Prints the summary and writes the reports."""

from __future__ import annotations

from pathlib import Path

from ansible import constants, context

from ..module_utils._redact import redact
from ..plugin_utils._flow.action import LocalAction, TaskResult
from ..plugin_utils._flow.ending import finish, report_settings
from ..plugin_utils._flow.start import play_variables
from ..plugin_utils._flow.workspace import LEADER_WORK, load_run
from ..plugin_utils._model.run import Mode
from ..plugin_utils._model.text import one_line, plain
from ..plugin_utils._model.variables import Variables
from ..plugin_utils._report.commands import repeated_options, repeated_settings
from ..plugin_utils._report.delivery import NOTES, reason_to_fail, workflow_stats, write_reports
from ..plugin_utils._report.model import build_report
from ..plugin_utils._report.summary import long_texts, summarize
from ..plugin_utils._report.terminal import show
from ..plugin_utils._report.types import Report


class ActionModule(LocalAction):
    def perform(self, arguments: Variables) -> TaskResult:
        run = load_run()
        finish(run)
        if run.mode in (Mode.ROLLBACK, Mode.STATE, Mode.HISTORY, Mode.SCHEDULE):
            self._print([one_line(redact(line)) for line in run.summary])
            return {"failed": True, "msg": " ".join(run.errors)} if run.errors else {}
        own = self.own_variables()
        settings = report_settings(run, own if run.mode is Mode.EXPLAIN else play_variables(own, self.variables))
        if run.errors and not run.recorded and settings.notifies and run.mode.diagnoses_cluster and not run.check_mode:
            from ..plugin_utils._flow.recording import tell_errors  # noqa: PLC0415

            run.notes += tell_errors(run.errors, settings.notify_url, settings.notify_command, settings.report_dir)
        report = build_report(run, self._repeated_options(), self._repeated_settings(own))
        folder = Path(settings.report_dir).absolute()
        lines = self._summary(report, folder)
        gap = [""] if len(lines) > 1 else []
        show(gap)
        self._print([*lines, *gap])
        write_reports(report, folder)
        self._print([f"Run {run.id}; reports in {folder}"])
        failure = reason_to_fail(report, settings.fail_on, run.has_bad_news) or ""
        LEADER_WORK.write("fail" if failure else None)
        return {
            "ansible_stats": {"data": workflow_stats(report), "per_host": False, "aggregate": False},
            "failure": failure,
        }

    @property
    def _is_under_awx(self) -> bool:
        return "awx_job_id" in self.variables

    def _summary(self, report: Report, folder: Path) -> list[str]:
        """Return the lines to print. An AWX job's files vanish, so there the long texts stand above the summary."""
        if self._is_under_awx:
            return [*long_texts(report), *summarize(report, "above")]
        return summarize(report, str(folder / NOTES))

    def _repeated_options(self) -> list[str]:
        """Return none under AWX, whose options name files of the job's own."""
        if self._is_under_awx:
            return []
        was_given = list(context.CLIARGS.get("inventory") or ()) != constants.DEFAULT_HOST_LIST
        return repeated_options(
            context.CLIARGS, plain(self.variables["ansible_inventory_sources"]) if was_given else []
        )

    def _repeated_settings(self, own: Variables) -> dict[str, object]:
        extra_vars = self._task.get_variable_manager().extra_vars
        return repeated_settings({name: value for name, value in own.items() if name in extra_vars})

    def _print(self, lines: list[str]) -> None:
        show(lines)
        self.result.setdefault("summary", []).extend(lines)
