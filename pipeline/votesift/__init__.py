"""Find colluding hosts in vote logs.

`audit_frame` audits a data frame and `run` audits files; `votesift.workflow` has every stage.
"""

lazy from importlib import metadata

lazy from votesift.workflow import audit_frame, run

__all__ = ["__version__", "audit_frame", "run"]

__version__: str


def __getattr__(name: str) -> str:
    """Looking up the version takes longer than printing the help, so it waits to be asked for."""
    if name == "__version__":
        return metadata.version(__name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
