"""The page, in a real browser."""

import re

import msgspec
import polars as pl
import pytest
from playwright.sync_api import expect

from report.audits import CHECKS, RING, audit, hostile
from votesift.report import page as page_module

PHONE = {"width": 360, "height": 740}


@pytest.fixture
def opened(browser, tmp_path):
    """Open an audit's page. The test fails if the page logs anything or asks for anything."""
    address = (tmp_path / "report.html").as_uri()
    context = browser.new_context(offline=True)
    complaints, requests = [], []

    def open_page(made, **options):
        made.write(tmp_path, **options)
        page = context.new_page()
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        return page

    yield open_page
    context.close()
    assert complaints == []
    assert set(requests) == {address}


def column(listing, number):
    return listing.locator(f"tbody tr:visible td:nth-child({number})").all_inner_texts()


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def test_the_answer_comes_first_and_each_group_has_its_evidence(opened):
    page = opened(audit())
    expect(page.locator("h1")).to_have_text("A ring of 5 hosts returned the same wrong results.")
    assert page.locator("section").evaluate_all("all => all.map(it => it.id)") == [
        *("answer", "group-1", "group-2", "recompute", "faulty", "outvoted", "prevention"),
        *("blind-spots", "inputs"),
    ]
    ring = page.locator("#group-1")
    for words in ("Wrong only with a majority", "user 900 (3 members", "41 of 44"):
        expect(ring).to_contain_text(words)
    expect(ring.locator(".graph circle")).to_have_count(6)
    expect(ring.locator(".matrix")).to_be_visible()
    expect(ring.locator(".timeline rect.won").first).to_be_visible()
    expect(ring.locator(".examples tbody tr")).to_have_count(4 * 3)
    for target in page.locator("a[href^='#']").evaluate_all("all => all.map(it => it.hash)"):
        expect(page.locator(target)).to_have_count(1)


def test_tables_fold_and_sort(opened):
    page = opened(audit())
    outvoted = page.locator("#outvoted")
    assert len(column(outvoted, 1)) == 10
    outvoted.get_by_role("button", name="Show all").click()
    hosts = column(outvoted, 1)
    assert len(hosts) > 10

    outvoted.get_by_role("button", name="Host").click()
    assert column(outvoted, 1) == sorted(hosts, key=int) != sorted(hosts)
    for descending in (True, False):
        outvoted.get_by_role("button", name="Votes").click()
        votes = [int(cell) for cell in column(outvoted, 5)]
        assert votes == sorted(votes, reverse=descending)


def test_the_search_puts_the_exact_id_first(opened):
    page = opened(audit())
    page.get_by_role("searchbox").fill("3")
    found = page.locator("#matches h4").all_inner_texts()
    assert (found[0], "Host 13" in found) == ("Host 3", True)
    page.get_by_role("searchbox").fill("R1")
    expect(page.locator("#matches h4").first).to_have_text("Group R1")
    page.get_by_role("searchbox").fill("nothing like it")
    expect(page.locator("#no-match")).to_be_visible()


def test_dark_mode_is_dark_but_not_on_paper(opened):
    page = opened(audit())
    paper = "getComputedStyle(document.body).backgroundColor"
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(paper) == "rgb(20, 24, 30)"
    page.emulate_media(media="print")
    assert page.evaluate(paper) == "rgb(255, 255, 255)"


def test_pointing_at_a_host_leaves_only_its_lines(opened):
    graph = opened(audit()).locator("#group-1 .graph")
    graph.locator("[data-seat='0'] circle").hover()
    left = graph.locator("path:not(.faded)").evaluate_all("all => all.map(it => it.dataset.ends)")
    assert left
    assert all(ends.startswith("0 ") for ends in left)


def test_a_clean_log_gets_a_short_page(opened):
    page = opened(audit(clean=True))
    expect(page.locator("h1")).to_have_text("No ring found.")
    expect(page.locator("#blind-spots")).to_contain_text("no independent witness")
    expect(page.locator("svg, .group, #recompute")).to_have_count(0)


def test_spot_checks_show_their_course(opened):
    page = opened(audit().checked(CHECKS))
    section = page.locator("#spot-checks")
    expect(section).to_contain_text("Of the 40 drawn at random, 2 were wrong")
    assert column(section, 3) == ["1.6%", "2.0%", "1.0%"]
    assert column(section, 7) == ["", "1.0%", "15%"]
    course = section.locator(".lines .line").first.get_attribute("d")
    first, second, third, coming = (-float(y) for y in re.findall(r" ([\d.]+)", course))
    assert first < third == coming < second
    page.set_viewport_size(PHONE)
    assert not overflows(page)


def test_checks_recorded_without_a_plan_have_no_course(opened):
    page = opened(audit().checked(msgspec.structs.replace(CHECKS, error_rate=None, course=())))
    expect(page.locator("#spot-checks")).to_contain_text("rate is unknown")
    expect(page.locator("#spot-checks :is(svg, table)")).to_have_count(0)


def test_ids_link_to_the_project(opened):
    page = opened(audit(), project_url="https://boinc.example.org/p/")
    links = page.locator("a[href^=http]").evaluate_all("all => all.map(it => it.href)")
    workunit = audit().findings.workunits["workunit"][0]
    assert f"https://boinc.example.org/p/show_host_detail.php?hostid={RING[0]}" in links
    assert f"https://boinc.example.org/p/workunit.php?wuid={workunit}" in links


def test_hostile_names_stay_text(opened):
    page = opened(audit(hostile), project_url="https://boinc.example.org/")
    expect(page.locator("script")).to_have_count(2)
    page.get_by_role("searchbox").fill("host")
    expect(page.locator("#matches article")).to_have_count(5)
    expect(page.locator("img, [onload], [onerror], a[href^=http]")).to_have_count(0)
    shown = page.locator("body").text_content()
    for text in ("<img src=x onerror=", "</script><script>", "{{ 7 * 7 }}", r"\x1b[2J\u202e"):
        assert text in shown
    assert "\u202e" not in shown


@pytest.mark.parametrize("spell", [None, hostile])
def test_it_fits_a_phone(opened, spell):
    page = opened(audit(spell) if spell else audit())
    page.set_viewport_size(PHONE)
    assert not overflows(page)


def test_it_prints_without_its_controls(opened):
    page = opened(audit())
    page.set_viewport_size({"width": 680, "height": 1000})
    page.emulate_media(media="print")
    expect(page.locator("input:visible, nav:visible")).to_have_count(0)
    assert not overflows(page)


def test_a_log_without_times_has_no_timeline(opened):
    page = opened(audit(timed=False), pseudonymise=True)
    expect(page.locator(".timeline")).to_have_count(0)
    expect(page.locator("#group-1")).to_contain_text("no timeline")


def test_the_page_says_what_it_leaves_out(opened, monkeypatch):
    monkeypatch.setattr(page_module, "MOST_PORTRAITS", 1)
    made = audit()
    doubted = pl.concat([made.findings.workunits] * 12)
    page = opened(made.finding(workunits=doubted))
    expect(page.locator("#recompute")).to_contain_text(f"the first 250 of {doubted.height}")
    expect(page.locator("#group-2")).to_contain_text("votesift explain F1")


def test_a_suspect_group_without_strategy_or_workunits_is_not_called_a_ring(opened):
    made = audit()
    bare = {"kind": "suspect", "strategy": None, "evidence": None, "observations": ()}
    group = msgspec.structs.replace(made.findings.assessment.groups[0], **bare)
    verdict = pl.col("verdict").replace({"colluding": "suspect", "shared_fault": "honest"})
    hosts = made.findings.hosts.with_columns(verdict, pl.col("ring").replace("F1", None))
    made = made.finding(hosts=hosts, group_workunits=made.findings.group_workunits.clear())
    page = opened(made.assessed(groups=(group,)))
    expect(page.locator("h1")).to_have_text("No ring confirmed, but 6 hosts are suspect.")
    expect(page.locator("#answer")).not_to_contain_text("block.sql")
    expect(page.locator("#group-1 .graph")).to_be_visible()
