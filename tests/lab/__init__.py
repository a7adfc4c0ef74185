"""Throwaway Slurm clusters of real daemons in containers. docs/lab.md is the manual."""

from lab.cluster import Cluster
from lab.images import SUITES
from lab.machine import LabError
from lab.plays import Run, RunningPlay
from lab.views import NodeView

__all__ = ["SUITES", "Cluster", "LabError", "NodeView", "Run", "RunningPlay"]
