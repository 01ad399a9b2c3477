"""Data flows one way, and nothing heavy is loaded before it is needed."""

import ast
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest

import votesift
from votesift import workflow

STAGES = ["tables", "ingest", "store", "aggregate", "detect", "audit", "report", "workflow", "cli"]
PACKAGE = Path(votesift.__file__).parent


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def with_parents(name):
    parts = name.split(".")
    return {".".join(parts[:end]) for end in range(1, len(parts) + 1)}


def module_name(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
        ".__init__"
    )


@pytest.fixture(scope="module")
def imports():
    """What each module imports, also within functions. The package's own front door is left out."""
    return {
        module_name(path): {it for name in imported_names(path) for it in with_parents(name)}
        for path in PACKAGE.rglob("*.py")
        if path != PACKAGE / "__init__.py"
    }


@pytest.mark.parametrize("stage", STAGES[:-1])
def test_a_stage_reaches_no_later_stage_by_any_route(imports, stage):
    later = {f"votesift.{it}" for it in STAGES[STAGES.index(stage) + 1 :]}
    routes = [[name] for name in imports if f"votesift.{stage}" in with_parents(name)]
    assert routes
    reached = {route[0] for route in routes}
    for route in routes:
        assert route[-1] not in later, " imports ".join(route)
        fresh = imports.get(route[-1], set()) - reached
        reached |= fresh
        routes += [[*route, name] for name in sorted(fresh)]


DETECT_MAY_IMPORT = {
    "data": set(),
    "model": {"data"},
    "inference": {"data", "model"},
    "hypotheses": {"data", "model", "inference"},
    "search": {"data", "model", "inference", "hypotheses"},
    "control": {"data"},  # it must not lean on the model that it checks
    "findings": {"data", "model", "inference", "hypotheses", "control"},
}


@pytest.mark.parametrize("package", DETECT_MAY_IMPORT)
def test_each_package_of_detect_imports_only_those_below_it(imports, package):
    modules = [name for name in imports if f"votesift.detect.{package}" in with_parents(name)]
    assert modules
    for module in modules:
        used = {it.split(".")[2] for it in imports[module] if it.startswith("votesift.detect.")}
        assert used - {package, "thresholds"} <= DETECT_MAY_IMPORT[package], module


@pytest.mark.parametrize(
    ("library", "home"),
    [("typer", "cli"), ("rich", "cli"), ("pymysql", "ingest"), ("distributed", "workflow")],
)
def test_one_stage_knows_each_outside_world(imports, library, home):
    assert {name.split(".")[1] for name in imports if library in imports[name]} == {home}


@pytest.mark.parametrize("arguments", [["--help"], ["run", "--help"]])
def test_help_loads_no_heavy_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "votesift", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in loaded
    assert loaded.isdisjoint({"polars", "numpy", "numba", "msgspec", "jinja2", "rich"})


def test_the_package_offers_the_main_functions():
    assert (votesift.run, votesift.audit_frame) == (workflow.run, workflow.audit_frame)
    assert votesift.__version__ == metadata.version("votesift")
    assert {"run", "audit_frame"} <= set(dir(votesift))
    assert not hasattr(votesift, "audit_frames")


def test_importing_the_package_loads_nothing_else():
    code = "import sys, votesift; print([name for name in sys.modules if 'votesift' in name])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "['votesift']\n"
