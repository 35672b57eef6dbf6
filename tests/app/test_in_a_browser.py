import gzip
import hashlib
import json
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

import howsure as hs

FRAUD = {"prior": "beta(3, 97)", "tau": 0.9, "level": 0.9}
LOG = "shop,result\n" + "b,fraud\n" * 9 + "b,fine\n" * 11 + "<i>a</i>,fine\n" * 300 + "c,fine\n" * 5


def shows(page, selector, text):
    page.locator(selector).filter(has_text=text).first.wait_for(timeout=20_000)
    return True


def answers(page, result):
    return shows(page, "#answer .hs-headline", result.view().headline.text)


def download(page, label):
    with page.expect_download() as started:
        page.get_by_role("link", name=label, exact=True).click()
    return Path(started.value.path()).read_bytes()


def upload(page, name, contents):
    page.set_input_files(
        "#file", {"name": name, "mimeType": "application/octet-stream", "buffer": contents}
    )


@pytest.mark.parametrize(
    ("name", "result"),
    [
        ("decide", lambda: hs.decide("7/400", "p < 2%", **FRAUD)),
        ("estimate", lambda: hs.estimate("6/9", prior="history(5/6)")),
        ("compare", lambda: hs.compare({"A": "100/1000", "B": "120/1000"})),
        ("plan", lambda: hs.plan("p > 90%", allow=1, at=[0.95, 0.99])),
        ("plan-compare", lambda: hs.plan_compare(0.1, at=0.12, power=0.8)),
        ("monitor", lambda: hs.monitor([(k, 200) for k in (2, 1, 3, 1, 2, 1, 2, 1)], "p < 2%")),
        (
            "score",
            lambda: hs.score(
                [0.03, 0.08, 0.12, 0.19, 0.27, 0.44, 0.61, 0.74, 0.86, 0.93], threshold=0.25
            ),
        ),
    ],
)
def test_each_page_opens_on_the_librarys_answer(visit, name, result):
    page = visit(f"?page={name}", viewport={"width": 375, "height": 700})
    assert answers(page, result())
    assert len(page.locator("#main_chart img").get_attribute("alt")) > 40
    assert json.loads(download(page, "JSON")) == result().to_dict()
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_both_worked_examples_are_one_click_away(visit):
    page = visit()
    assert shows(page, "#answer", "54.1%")
    assert shows(page, "#answer", "1.09% to 3.13%")
    page.get_by_role("link", name="Launches").click()
    assert shows(page, "#answer", "49.2% to 91.6%")


def test_the_answer_follows_the_inputs_and_a_link_restores_them(visit):
    page = visit()
    chart, picture = (
        page.locator(f"{each} img").get_attribute("src")
        for each in ("#main_chart", "#prior_picture")
    )
    page.get_by_label("Events", exact=True).fill("2")
    page.select_option("#prior_kind", "range")
    page.get_by_role("slider", name="Doubt that this applies").press("ArrowRight")
    changed = hs.decide("2/400", "p < 2%", **FRAUD | {"prior": "robust(between(1%, 6%), doubt=5%)"})
    assert answers(page, changed)
    assert page.locator("#main_chart img").get_attribute("src") != chart
    page.wait_for_function(
        "old => document.querySelector('#prior_picture img').src !== old", arg=picture
    )
    page.wait_for_url("**prior_doubt=5**")
    assert answers(visit(page.url), changed)


@pytest.mark.parametrize(
    ("field", "wrong", "right", "place", "says"),
    [
        ("#count", "700", "7", "data", "exceed"),
        ("#claim", "p < 2", "p < 2%", "claim", "Did you mean 2%"),
        ("#prior_strength", "lots", "100", "prior", "lots"),
    ],
)
def test_bad_input_shows_beside_its_field_and_then_recovers(
    visit, field, wrong, right, place, says
):
    page = visit()
    page.fill(field, wrong)
    assert shows(page, f"[data-key={place}] .fault", says)
    page.wait_for_selector(".detail img", state="detached")
    assert "54.1%" not in page.inner_text("main")
    assert not page.get_by_role("link", name="Report").count()
    page.fill(field, right)
    assert shows(page, "#answer", "54.1%")
    page.wait_for_selector(".fault", state="detached")


def test_an_upload_gives_a_sortable_table_and_downloads(visit):
    page = visit()
    upload(page, "my log.csv.gz", packed := gzip.compress(LOG.encode()))
    page.select_option("#pick_outcome", "result")
    page.get_by_role("checkbox", name="fraud").check()
    page.select_option("#pick_by", "shop")
    frame = pl.read_csv(LOG.encode())
    want = hs.decide(
        frame, "p < 2%", outcome="result", event="fraud", by="shop", **FRAUD | {"prior": None}
    )
    assert answers(page, want)
    first_name = "#rows tbody tr:first-child td:first-child"
    assert shows(page, first_name, "<i>a</i>")
    page.locator("#rows th", has_text="Events").click()
    assert shows(page, first_name, "b")
    assert (
        pl.read_csv(download(page, "Table (CSV)"))["probability"].to_list()
        == want.table["probability"].to_list()
    )
    report = download(page, "Report").decode()
    assert hashlib.sha256(packed).hexdigest() in report
    assert "<dd>my log.csv.gz</dd>" in report
    assert "howsure-" not in report + page.inner_text("main")
    assert download(page, "Chart").startswith(b"\x89PNG")
    page.get_by_role("button", name="Remove the file").click()
    assert shows(page, "#answer", "7 events in 400 trials")


def test_a_file_that_unpacks_past_the_limit_is_refused(visit):
    page = visit()
    upload(page, "big.csv.gz", gzip.compress(b"1\n" * 10**6) * 101)
    assert shows(page, "[data-key=file] .fault", "200 MB")
    assert shows(page, "#answer", "No answer yet")


def test_a_link_made_with_a_file_asks_for_it_again(visit):
    page = visit()
    upload(page, "log.csv", b"events,trials\n3,5000\n")
    assert shows(page, "#answer", "3 events in 5,000 trials")
    again = visit(page.url)
    assert shows(again, "[data-key=file] .fault", "log.csv")
    assert shows(again, "#answer", "No answer yet")


def test_a_workbook_opens_on_its_widest_sheet_and_offers_the_others(visit, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        pl.DataFrame({"Read me": ["Synthetic"]}).write_excel(book, "Notes")
        pl.DataFrame({"events": [3], "trials": [5000]}).write_excel(book, "May")
        pl.DataFrame({"events": [4], "trials": [900]}).write_excel(book, "June")
    page = visit()
    page.set_input_files("#file", tmp_path / "book.xlsx")
    assert shows(page, "#answer", "3 events in 5,000 trials")
    page.select_option("#pick_sheet", "June")
    assert shows(page, "#answer", "4 events in 900 trials")


def test_the_server_holds_the_size_limit_too(visit):
    reply = visit().evaluate(
        """async () => (await fetch(`upload/${Shiny.shinyapp.config.sessionId}?name=a.csv`,
            {method: "POST", body: new Blob([new Uint8Array(50_000_001)])})).text()"""
    )
    assert "50 MB" in reply


def test_typed_text_is_never_read_as_a_path(visit, tmp_path):
    secret = tmp_path / "secret.csv"
    secret.write_text("events,trials,score\n31337,99999,0.5\n")
    queries = [f"page={name}&claim=p<2%25&data={secret}" for name in ("compare", "monitor", "plan")]
    queries += [
        f"page=score&scores={secret}",
        f"page=estimate&count={secret.parent}&size={secret.name}",
    ]
    for query in queries:
        page = visit(f"?{query}")
        assert shows(page, "#answer", "No answer yet")
        assert "31337" not in page.content().replace(",", "")


def test_a_visitor_sees_only_their_own_upload(visit):
    owner, other = visit(), visit()
    upload(owner, "log.csv", b"events,trials\n3,5000\n")
    assert shows(owner, "#answer", "3 events in 5,000 trials")
    other.evaluate("Shiny.setInputValue('file_state', '1')")
    assert shows(other, "#answer", "Choose a file")


def test_a_slow_job_does_not_freeze_another_visitor(visit):
    slow, quick = visit("?page=plan"), visit()
    slow.fill("#claim", "p < 13%")
    slow.wait_for_selector("#answer.recalculating")
    quick.fill("#count", "8")
    assert shows(quick, "#answer", "8 events in 400 trials")
    assert "recalculating" in slow.get_attribute("#answer", "class")
