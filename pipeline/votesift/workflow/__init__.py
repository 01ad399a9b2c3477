"""The stages put together: a whole audit, or one stage at a time over a store."""

from votesift.workflow.acknowledgements import acknowledge, withdraw_acknowledgement
from votesift.workflow.analysis import Analysis, Settings, analyse, analyse_store
from votesift.workflow.appeals import clear_host, withdraw_clearance
from votesift.workflow.frames import FrameFindings, audit_frame
from votesift.workflow.metrics import write_metrics
from votesift.workflow.progress import Progress
from votesift.workflow.repairing import repair
from votesift.workflow.spot_checks import (
    plan_checks,
    record_checks,
    spot_check_status,
    trust_hosts,
    withdraw_checks,
)
from votesift.workflow.stages import Outcome, aggregate, detect, ingest, pairs, report, run
from votesift.workflow.upkeep import Status, forget, status

__all__ = [
    "Analysis",
    "FrameFindings",
    "Outcome",
    "Progress",
    "Settings",
    "Status",
    "acknowledge",
    "aggregate",
    "analyse",
    "analyse_store",
    "audit_frame",
    "clear_host",
    "detect",
    "forget",
    "ingest",
    "pairs",
    "plan_checks",
    "record_checks",
    "repair",
    "report",
    "run",
    "spot_check_status",
    "status",
    "trust_hosts",
    "withdraw_acknowledgement",
    "withdraw_checks",
    "withdraw_clearance",
    "write_metrics",
]
