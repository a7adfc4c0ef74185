"""The needles of the signatures for slurmctld's log.

The survey needs them before it knows whether any node is out, and compiling every subject to find them would cost an
idle run a tenth of its time. A test keeps this list equal to the table.
"""

CONTROLLER_NEEDLES = [
    "not resumed by",
    "lurmd error running JobId=",
    "node_registration node=",
    "Registration message from unknown node ",
    " appears to have a different slurm.conf",
    "_slurm_rpc_node_registration node=",
]
