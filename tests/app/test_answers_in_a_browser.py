"""The page answers the question that the visitor meant, or asks."""

import gzip
import hashlib
import io
import json

import polars as pl
import pytest
import xlsxwriter
from app.browsing import BLANK, answers, download, fill, go, pick, press, shows, upload

import howsure as hs

FRAUD = {"prior": "beta(3, 97)", "tau": 0.9, "level": 0.9}
LOG = "shop,result\n" + "b,fraud\n" * 9 + "b,fine\n" * 11 + "<i>a</i>,fine\n" * 300 + "c,fine\n" * 5


def test_an_examples_settings_never_reach_the_visitors_data(visit):
    page = visit()
    assert answers(page, hs.decide("7/400", "p < 2%", **FRAUD))
    fill(page, count="2", size="20", claim="p < 10%")
    assert answers(page, hs.decide("2/20", "p < 10%"))
    press(page, "Put them back")
    assert answers(page, hs.decide("2/20", "p < 10%", **FRAUD))

    page = visit("?page=plan")
    go(page, "Fraud audit")
    assert shows(page, "#example", "This is an example")
    fill(page, claim="p < 10%", power="80", plan_at="5")
    assert answers(page, hs.plan("p < 10%", power=0.8, at=0.05))
    go(page, "Start blank")
    assert shows(page, "#claim-field .prompt", "Fill in")


def test_an_example_can_be_played_with_and_does_not_follow_to_another_page(visit):
    page = visit()
    page.get_by_role("slider", name="How sure is sure enough").press("ArrowLeft")
    fill(page, claim="p < 9%")
    assert answers(page, hs.decide("7/400", "p < 9%", **FRAUD | {"tau": 0.89}))
    go(page, "Monitor")
    fill(page, batches="1/100")
    assert answers(page, hs.monitor(["1/100"], "p < 9%", tau=0.89))


@pytest.mark.parametrize(
    ("query", "key", "typed", "meant", "result"),
    [
        (
            "decide&count=2&size=90&claim=p<9%25",
            "tau",
            "0.9",
            "90%",
            lambda: hs.decide("2/90", "p<9%", tau=0.9),
        ),
        (
            "plan&claim=p<2%25&plan_at=1&plan_design=power",
            "power",
            "0.8",
            "80%",
            lambda: hs.plan("p<2%", at=0.01, power=0.8),
        ),
        (
            "score&scores=0.2+0.7",
            "threshold",
            "0.5",
            "50%",
            lambda: hs.score([0.2, 0.7], threshold=0.5),
        ),
        (
            "compare&groups=a=9/90+b=8/90",
            "margin",
            "-0.5",
            "-0.5 points",
            lambda: hs.compare("a=9/90 b=8/90", margin=-0.005),
        ),
        (
            "plan&claim=p<2%25&plan_design=looks",
            "looks",
            "1,500",
            "1500",
            lambda: hs.plan("p<2%", looks=[1500]),
        ),
    ],
)
def test_a_number_that_could_be_either_gets_a_question(visit, query, key, typed, meant, result):
    page = visit(f"?v=2&page={query}")
    assert page.locator(f"#{key}-field .unit").is_visible()
    fill(page, **{key: typed})
    assert shows(page, "#answer", "No answer yet")
    press(page, meant)
    assert answers(page, result())


def test_both_costs_show_how_sure_they_make_sure_enough(visit):
    page = visit()
    fill(page, cost_wrong_support="3", cost_missed_support="1")
    assert answers(page, hs.decide("7/400", "p < 2%", **FRAUD | {"tau": 0.75}))
    assert (page.input_value("#tau"), page.is_disabled("#tau")) == ("75", True)
    fill(page, cost_wrong_support="", cost_missed_support="")
    assert answers(page, hs.decide("7/400", "p < 2%", **FRAUD))


def test_a_file_chosen_again_gives_its_own_answer_and_a_failed_one_none(visit, tmp_path):
    page, file = visit("?page=estimate"), tmp_path / "log.csv"
    for events in 3, 4, 5:
        if events == 5:
            go(page, "Decide")
            page.go_back()
        file.write_text(f"events,trials\n{events},5000\n")
        page.set_input_files("#file", file)
        assert answers(page, hs.estimate((events, 5000)))
    page.route("**/upload?name=*", lambda route: route.abort())
    page.set_input_files("#file", file)
    assert shows(page, "#file-field .fault", "could not be sent")
    assert shows(page, "#answer", "No answer yet")
    assert not page.locator("#main_chart img").count()


def test_the_control_is_never_guessed_from_a_file(visit):
    page = visit("?page=compare")
    upload(page, "runs.csv", "arm,events,trials\nold,950,1000\nnew,900,1000\n")
    pick(page, by="arm")
    assert shows(page, "#control-field .prompt", "Choose the group")
    page.select_option("#control", "old")
    assert answers(page, hs.compare("old=950/1000 new=900/1000"))
    press(page, "Remove runs.csv")
    fill(page, groups="b=9/100\ncontrol=5/100")
    assert shows(page, "#control-field .prompt", "Choose the group")


def test_a_workbook_is_read_as_the_command_line_reads_it(visit, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        pl.DataFrame({"events": [99], "trials": [100], "a": [1], "b": [2]}).write_excel(book, "Old")
        may = book.add_worksheet("May")
        for row, cells in enumerate([["Report", "May"], [], ["events", "trials"], [3, 5000]]):
            may.write_row(row, 0, cells)
        pl.DataFrame({"Notes": ["Synthetic"], "by": ["us"]}).write_excel(book, "Notes")
        may.activate()
        book.get_worksheet_by_name("Old").hide()
    page = visit("?page=estimate")
    page.set_input_files("#file", tmp_path / "book.xlsx")
    assert answers(page, hs.estimate(tmp_path / "book.xlsx"))
    assert shows(page, "#preview", "“May”, with the header in row 3")
    fill(page, pick_header="1")
    assert shows(page, "#preview thead", "Report")
    pick(page, sheet="Notes")
    assert shows(page, "#preview", "Synthetic")


def test_no_row_is_lost_to_a_header_nor_moved_by_a_columns_name(visit):
    page = visit("?page=estimate")
    upload(page, "bare.csv", "1\n0\n0\n1\n")
    pick(page, outcome="1")
    assert shows(page, "#pick_header-field .prompt", "no header")
    fill(page, pick_header="0")
    assert shows(page, "#preview", "with no header")
    assert answers(page, hs.estimate("2/4"))
    page = visit(BLANK("monitor") + "&claim=p<2%25")
    upload(page, "lots.csv", "order,events,trials\n7,0,500\n3,4,100\n")
    assert answers(page, hs.monitor(["0/500", "4/100"], "p < 2%"))


def test_pasted_text_is_read_rightly_or_refused(visit):
    page = visit(BLANK("monitor") + "&claim=p<2%25")
    fill(page, batches="10/14\t3/500\n10/15\t2/500")
    assert shows(page, "#batches-field .fault", "or a date")
    fill(page, batches="Day\tFraud\tChecked\n2024-10-14\t3\t1,500\n2024-10-15\t2\t500")
    assert answers(page, hs.monitor(["3/1500", "2/500"], "p < 2%"))
    go(page, "Plan")
    page.select_option("#plan_design", "looks")
    fill(page, count="3 of 200", looks="300 600 900")
    assert answers(page, hs.plan("p < 2%", data="3/200", looks=[300, 600, 900]))
    go(page, "Compare")
    fill(page, groups="A=100/1000 B=120/1000\nC=3 of 500")
    assert answers(page, hs.compare("A=100/1000 B=120/1000 C=3/500"))


def test_segments_open_worst_first_and_sorting_covers_them_all(visit):
    rows = "".join(f"s{i}x,{i % 3},{1000 + i}\n" for i in range(6000))
    page = visit(BLANK("decide") + "&claim=p<2%25")
    upload(page, "shops.csv", f"shop,events,trials\n{rows}worst,90,100\nzero,0,10\n")
    pick(page, by="shop")
    first = "#rows tbody tr:first-child"
    assert shows(page, f"{first}.hs-refuted", "worst")
    estimates = page.locator("#rows td:nth-child(7)").all_inner_texts()
    assert len({len(each.partition(".")[2]) for each in estimates}) == 1
    fill(page, claim="p > 50%")
    assert shows(page, first, "s5997x")
    press(page, "Trials")
    assert shows(page, "#rows:has([aria-sort]) tbody tr:first-child", "s5999x")
    press(page, "Trials")
    fill(page, tau="90")
    assert shows(page, "#answer", "90% is needed")
    assert shows(page, first, "zero")
    saved = pl.read_csv(download(page, "Segments (CSV)"))
    assert saved.columns == page.locator("#rows th").all_inner_texts()
    assert (saved.height, saved["Name"][:2].to_list()) == (6002, ["zero", "worst"])
    press(page, "Next")
    assert shows(page, "#rows", "Rows 101 to 200 of 6,002")


def test_downloads_are_of_the_form_as_it_stands_and_a_failure_is_shown(visit):
    page = visit(
        BLANK("decide") + "&claim=p<2%25&title=May",
        permissions=["clipboard-read", "clipboard-write"],
    )
    upload(page, "my log.csv.gz", packed := gzip.compress(LOG.encode()))
    pick(page, outcome="result", by="shop")
    page.locator("#pick_event-field").get_by_role("checkbox", name="fraud").check()
    frame = pl.read_csv(io.StringIO(LOG))
    assert answers(page, hs.decide(frame, "p < 2%", outcome="result", event="fraud", by="shop"))
    assert shows(page, "#rows", "<i>a</i>")
    report = download(page, "Report").decode()
    assert hashlib.sha256(packed).hexdigest() in report
    assert "<h1>May</h1>" in report
    assert "howsure-" not in report + page.inner_text("main")
    assert download(page, "Chart").startswith(b"\x89PNG")
    press(page, "Copy as Markdown")
    assert shows(page, "#download-status", "Copied")
    assert page.evaluate("navigator.clipboard.readText()") == download(page, "Markdown").decode()

    # Changed with no event, so the page still shows the answer from before.
    page.evaluate("document.getElementById('claim').value = 'p < 7%'")
    assert json.loads(download(page, "JSON"))["claim"] == "p < 7%"
    page.evaluate("document.getElementById('claim').value = 'p < seven'")
    press(page, "JSON")
    assert shows(page, "#download-status.fault", "The download failed")
