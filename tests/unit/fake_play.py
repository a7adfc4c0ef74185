"""Takes the steps of a playbook on a fake Slurm, with made-up findings and hosts."""

from ansible_collections.nodemedic.slurm.plugins.module_utils._controller.proof_job import Check
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._flow import host_steps
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._flow.ending import finish
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._flow.host_steps import FOLLOW_UP, REPAIR
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._flow.policy import make_plans
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._flow.remote import CallError, Controller
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._flow.steps import STEPS, Play
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._flow.survey import survey
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._flow.targets import Inventory
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._model.findings import Cause, Repair
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._model.run import Mode, Run
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._model.snapshot import Snapshot
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._model.variables import load_settings
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._subjects import unknowns

BROKEN = Cause("broken_hook", "", "", "")
SLOW = Cause("slow_directory", "", "", "", blocks=False)
DEAD = Cause("dead_slurmd", "", "", "")
CRASHING = Cause("crashing_mpi", "", "", "", blocks=False)
STUCK = Cause("stuck_task", "", "", "")
MENDED = Cause("mended_hook", "", "", "")
FAULTS = {
    MENDED: {"explains": frozenset({"epilog"}), "gone": True},
    CRASHING: {"repair": Repair("fix_pmix", {}, (Check("an MPI step", "#!/bin/sh\nmpirun"),), proof_optional=True)},
    STUCK: {"explains": frozenset({"epilog"}), "needs_reboot": True},
    BROKEN: {"explains": frozenset({"epilog"}), "repair": Repair("fix_hooks", {"path": "/epilog"})},
    SLOW: {"repair": Repair("fix_sssd", {"domain": "x"}, proof_optional=True)},
    DEAD: {"explains": frozenset({"not_responding"}), "repair": Repair("fix_daemons", {"name": "slurmd"})},
}


class Hosts:
    """Plays the part of Ansible and of the nodes."""

    def __init__(self, slurm):
        self.slurm = slurm
        self.refuses = set()  # (host, role) pairs whose repair fails
        self.portals = []
        self.unhealthy = set()
        self.cut_off = set()  # hosts that are lost after their repair
        self.killed_before = None  # the step that the next run does not live to take
        self.stamp = None  # the run id that the repairs' results carry, if not the run's own
        self.edited, self.undone, self.waves = [], [], []
        self.undone_runs = []

    def play(self, faults, mode=Mode.REMEDIATE, **settings):
        """Take the playbook's steps, and return each host's plan."""
        variables = {f"medic_{name}": value for name, value in settings.items()}
        run = self.run = Run(mode, Snapshot(load_settings({"medic_state_dir": str(self.slurm.state_dir), **variables})))
        controller, play = Controller(self._on_controller, run), Play(None, self._registered)
        names = list(self.slurm.nodes)
        survey(run, controller, Inventory({"compute": names, "ondemand": self.portals}, names + self.portals, str))
        hosts = run.snapshot.hosts
        run.findings = [cause.on(hosts[name], "", [], **FAULTS[cause]) for cause in faults for name in faults[cause]]
        run.findings += [found for host in hosts.values() for found in unknowns.examine(host, run.snapshot)]
        run.plans = make_plans(run.snapshot, run.findings, by_request=mode is Mode.RESUME)
        for _wave in range(3):
            STEPS["fence"](run, controller, play)
            if not run.wave:
                break
            self.waves.append(sorted(REPAIR.hosts(run.id)))
            if self.killed_before == "prove":
                return self._die()
            STEPS["prove"](run, controller, play)
            if self.killed_before == "follow_up":
                return self._die()
            for host in FOLLOW_UP.hosts(run.id):
                answer = host_steps.follow_up(self._on_node(host), FOLLOW_UP.request_for(run.id, host))
                FOLLOW_UP.answer(run.id, host, answer)
            STEPS["release"](run, controller, play)
        finish(run)
        return {plan.name: plan for plan in run.plans}

    def _die(self):
        """Return the id of the run, once its lock has expired."""
        self.killed_before = None
        self.slurm.sleep(600)
        return self.run.id

    def _on_controller(self, module, arguments, _seconds):
        given = {name: value for name, value in arguments.items() if value is not None}
        result = self.slurm.module(module.removeprefix("nodemedic.slurm."), **given)
        if result.get("failed"):
            raise CallError(result)
        return result

    def _registered(self, host, role):
        assert host in self.slurm.fenced + self.portals
        self.edited.append((host, role))
        items = REPAIR.request_for(self.run.id, host).by_role[role]
        failed = (host, role) in self.refuses
        return {"results": [{"item": {"run_id": self.stamp or item["run_id"]}, "failed": failed} for item in items]}

    def _on_node(self, host):
        def call(module, arguments, _seconds):
            if host in self.cut_off:
                raise CallError({"msg": "no route to host", "unreachable": True})
            if module.endswith("file_rollback"):
                self.undone.append(host)
                self.undone_runs.append(arguments["run_id"])
                return {"files": [{"path": "/file", "status": "restored"}], "diff": {"prepared": ""}}
            if host in self.unhealthy:
                raise CallError({"rc": 1, "stdout": "ERROR: fan 2 has stopped", "stderr": ""})
            return {}

        return call
