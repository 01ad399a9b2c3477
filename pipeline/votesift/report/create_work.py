"""A script of calls to BOINC's create_work, which make copies of workunits.

Each copy has a call of its own: one that fails, as for a deleted input, then costs no other. The
input template is made from the workunit itself, as the original's path is not recorded and its
settings would override the flags.
"""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from votesift.report.spreadsheet import write_csv
from votesift.report.templating import render

_COMMAND_BYTES, _NAME_BYTES = 4095, 254  # create_work's buffers
_NAME = re.compile(r"[^\s<>&/'\"\\-][^\s<>&/'\"\\]*")
_FILE_FLAGS = ("sticky", "no_delete", "executable", "report_on_rpc")
_COPIED = (
    "rsc_fpops_bound",
    "rsc_memory_bound",
    "rsc_disk_bound",
    "delay_bound",
    "priority",
    "batch",
)


class Refusal(Exception):
    """Why a workunit cannot be made again."""


@dataclass(frozen=True)
class Job:
    name: str
    original: str
    app_id: str
    template: str
    arguments: tuple[str, ...]  # the output template, and then create_work's
    inputs: tuple[
        tuple[str, str | None, bool], ...
    ]  # file, its MD5, whether it is probably deleted


def make_job(
    terms: Mapping[str, Any], app_names: Mapping[str, str], target_user: int | None
) -> Job:
    """`terms` is a row of WorkunitRecords, with the `number` of this copy."""
    needed = ("name", "app", "xml_doc", "result_template_file", "estimated_work")
    if any(terms[it] is None for it in needed):
        raise Refusal("the store lacks its whole row of BOINC's workunit table. Ingest that table.")
    if (app := app_names.get(terms["app"])) is None:
        app_id = terms["app"][:20]
        raise Refusal(
            f"its app has no name. Ingest the app table, or give --app-name {app_id}=NAME."
        )
    name, document = f"{terms['name']}_votesift{terms['number']}", terms["xml_doc"]
    if document.count("<command_line>") > 1 or document.count("</command_line>") > 1:
        raise Refusal("its command line holds XML, which create_work cannot quote.")
    command = _element(document, "command_line") or ""
    document = document.replace(f"{command}\n</command_line>", "</command_line>")
    if len(command.encode()) > _COMMAND_BYTES or not command.replace("\t", " ").isprintable():
        raise Refusal("its command line is too long for create_work, or has control characters.")
    if re.search(r"['\\]", command):  # it would put them into its SQL as they are
        raise Refusal("its command line has a ' or a backslash, which create_work cannot quote.")

    quorum = 1 if target_user else max(terms["quorum"] or 0, 2)
    most = max(terms["max_success_results"] or 0, 2 * quorum)
    total = max(terms["max_total_results"] or 0, most)
    flags = {
        "appname": _checked(app),
        "wu_name": _checked(name),
        "command_line": command or None,
        "min_quorum": quorum,
        "target_nresults": quorum,
        "max_success_results": most,
        "max_total_results": total,
        "max_error_results": min(terms["max_error_results"] or total, total),
        "rsc_fpops_est": terms["estimated_work"],
        **{it: terms[it] or None for it in _COPIED},
        "target_user": target_user,
    }
    output = "/".join(map(_checked, terms["result_template_file"].split("/")))
    arguments = [output]
    arguments += [
        word for flag, it in flags.items() if it is not None for word in (f"--{flag}", str(it))
    ]
    files, template, inputs = _inputs(document, kept="nodelete" in terms["name"])
    return Job(name, terms["workunit"], terms["app"], template, (*arguments, *files), inputs)


def write_jobs(jobs: list[Job], refused: Mapping[str, str], folder: Path) -> int:
    """Returns how many input files are probably deleted."""
    if refused:
        write_csv(
            pl.DataFrame({"workunit": list(refused), "reason": list(refused.values())}),
            folder / "refused.csv",
        )
    if not jobs:
        return 0
    names = {
        text: f"input_{n}.xml"
        for n, text in enumerate(dict.fromkeys(it.template for it in jobs), 1)
    }
    for text, name in names.items():
        (folder / name).write_text(text, "utf-8")
    calls = [shlex.join(["copy", names[job.template], *job.arguments]) for job in jobs]
    (folder / "create_work.sh").write_text(f"{render('create_work.sh', calls=calls)}\n", "utf-8")
    schema = {"workunit": pl.String, "copy": pl.String, "file": pl.String, "md5": pl.String}
    rows = [(job.original, job.name, *file) for job in jobs for file in job.inputs or [(None,) * 3]]
    table = pl.DataFrame(rows, schema | {"probably_deleted": pl.Boolean}, orient="row")
    write_csv(table, folder / "copies.csv")
    return table.filter("probably_deleted")["file"].n_unique()


def _inputs(
    document: str, *, kept: bool
) -> tuple[list[str], str, tuple[tuple[str, str | None, bool], ...]]:
    """create_work's arguments for the input files, their template, and the files."""
    infos, references = (
        re.findall(f"(?s)<{it}>(.*?)</{it}>", document) for it in ("file_info", "file_ref")
    )
    by_name = {_element(info, "name"): info for info in infos}
    arguments, described, referred, inputs = [], [], [], []
    for reference in references:
        name = _checked(_element(reference, "file_name") or "")
        info = by_name.get(name, "")
        md5, url, size = (_element(info, it) for it in ("md5_cksum", "url", "nbytes"))
        remote = name == f"jf_{md5}" and url and size and not url.endswith(f"/{name}")
        if remote and not re.fullmatch(
            r"https?://[!-&(-;=?-\[\]-~]{1,240} [\d.]+", f"{url} {size}"
        ):
            raise Refusal("one of its inputs has an address that create_work cannot take.")
        arguments += ["--remote_file", str(url), str(size), str(md5)] if remote else [name]
        flags = [it for it in _FILE_FLAGS if f"<{it}/>" in info] + ["gzip"] * (
            "<gzipped_url>" in info
        )
        described.append("".join(f"    <{flag}/>\n" for flag in flags))
        opened = _checked(_element(reference, "open_name") or name, paths=True)
        copied = "        <copy_file/>\n" * ("<copy_file/>" in reference)
        referred.append(f"        <open_name>{opened}</open_name>\n{copied}")
        inputs.append((name, md5, not (remote or kept or "no_delete" in flags)))
    template = "".join(
        [
            "<input_template>\n",
            *(f"<file_info>\n{it}</file_info>\n" for it in described),
            "<workunit>\n",
            *(f"    <file_ref>\n{it}    </file_ref>\n" for it in referred),
            "</workunit>\n</input_template>\n",
        ]
    )
    return arguments, template, tuple(inputs)


def _element(text: str, tag: str) -> str | None:
    found = re.search(f"(?s)<{tag}>(.*?)</{tag}>", text)
    return found[1].strip() if found else None


def _checked(name: str, *, paths: bool = False) -> str:
    """create_work puts names into XML and SQL as they are, and takes a leading dash for a flag."""
    parts = name.split("/") if paths else [name]
    if (
        not all(map(_NAME.fullmatch, parts))
        or not name.isprintable()
        or len(name.encode()) > _NAME_BYTES
    ):
        raise Refusal("it has a name that create_work cannot quote. Submit it by hand.")
    return name
