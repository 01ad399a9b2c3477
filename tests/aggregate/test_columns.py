"""What a vote carries beside its result."""

from aggregate.logs import START, VALID, day, derive, named_votes, record, table
from votesift.aggregate import Names, Selection
from votesift.tables.records import AppRecords, AppVersionRecords, PlatformRecords

NAMES = Names(
    table([{"app": "3", "name": "fold"}] * 2, AppRecords),
    table([{"app_version_id": 21, "platform_id": 5, "plan_class": "cuda"}], AppVersionRecords),
    table([{"platform_id": 5, "name": "windows_x86_64"}], PlatformRecords),
)


def test_effort_and_terms_outlast_a_later_copy_that_lacks_them(tmp_path):
    effort = {"cpu_time": 50.0, "elapsed_time": 60.0, "granted_credit": 1.5}
    terms = {"hr_class": "384", "quorum": 2, "estimated_work": 1e12}
    traits = {"cpu_vendor": "AuthenticAMD", "gpu_driver": "550.1"}
    records = [
        record("w", "1", "a", result_id=1, outcome=1, validate_state=0, sent=START, **effort),
        record("w", "1", "a", result_id=1, **VALID),
    ]
    workunits = [{"workunit": "w", **terms}, {"workunit": "w", "canonical_result_id": 1}]
    for folder in (None, tmp_path):
        log = derive(records, workunits, [{"host": "1", **traits}], folder=folder)
        [vote] = named_votes(log).to_dicts()
        assert vote.items() >= (effort | terms | traits | {"sent": START.timestamp()}).items()


def test_builds_are_named_and_an_app_is_chosen_by_name_or_number():
    records = [
        record("w", str(number), "a", app="3", app_version="105", app_version_id=number)
        for number in (21, 22, -2)
    ]
    for app in ("3", "fold"):
        builds = derive(records, names=NAMES, selection=Selection(app=app)).builds
        assert builds.select("app", "app_id", "app_version").unique().rows() == [
            ("fold", "3", "105")
        ]
        assert set(builds.select("app_version_id", "platform", "plan_class").rows()) == {
            (21, "windows_x86_64", "cuda"),
            (22, None, None),
            (-2, "anonymous", None),
        }


def test_a_tolerant_app_is_marked_and_keeps_its_digests():
    log = derive(
        record(app, host, result, app=app, **VALID)
        for app, results in (("loose", "ab"), ("strict", "aa"))
        for host, result in zip("12", results, strict=True)
    )
    assert dict(log.builds.select("app", "tolerant").rows()) == {"loose": True, "strict": False}
    assert named_votes(log).filter(app="loose")["digest"].n_unique() == 2


def test_rows_that_are_no_votes_are_counted_for_their_host_in_the_period():
    records = [
        *[record("w", "1", "a", time=day(9), app="x")] * 3,
        *[record("u", "2", result_id=1, outcome=4, sent=day(8), app="y")] * 2,
        record("old", "2", result_id=2, outcome=4, sent=day(0), app="y"),
    ]
    again = (0, "x", "duplicate_vote", 2)
    assert derive(records).set_aside.rows() == [again, (1, "y", "timed_out", 2)]
    recent = derive(records, selection=Selection(since=day(5)))
    assert recent.set_aside.rows() == [again, (1, "y", "timed_out", 1)]


def test_a_workunit_is_self_validated_if_one_host_returned_all_its_valid_results():
    hosts = {"alone": "11", "confirmed": "112", "single": "1", "wiped": "100"}
    results = [(workunit, host) for workunit, voters in hosts.items() for host in voters]
    records = [record(*it, "a", result_id=number, **VALID) for number, it in enumerate(results)]
    workunits = derive(records * 2).workunits.collect()
    assert workunits.filter("self_validated")["workunit"].to_list() == ["alone"]
