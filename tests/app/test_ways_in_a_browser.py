"""There is always a way on: from page to page, from a message to its field, and on a phone."""

from urllib.parse import urlsplit

from app.browsing import BLANK, answers, fill, go, pick, press, shows, started, unfold, upload

import howsure as hs
from howsure.app.pages import PAGES

PHONE = {"viewport": {"width": 375, "height": 500}, "is_mobile": True, "has_touch": True}


def test_the_data_and_the_question_go_from_page_to_page(visit):
    page = visit()
    fill(page, count="2", size="200", claim="p < 5%")
    go(page, "Estimate")
    assert answers(page, hs.estimate("2/200"))
    go(page, "Monitor")
    assert answers(page, hs.monitor(["2/200"], "p < 5%"))
    upload(page, "log.csv", "result\n" + "bad\n" * 3 + "good\n" * 97)
    pick(page, outcome="result")
    page.locator("#pick_event-field").get_by_role("checkbox", name="bad").check()
    go(page, "Decide")
    assert answers(page, hs.decide("3/100", "p < 5%"))
    page.reload()
    assert answers(page, hs.decide("3/100", "p < 5%"))
    go(page, "Plan two groups")
    page.go_back()
    assert answers(page, hs.decide("3/100", "p < 5%"))

    # A link gives someone else the choices, but never the file.
    other = visit(page.url)
    assert shows(other, "#file-field .prompt", "log.csv")
    upload(other, "log.csv", "result\n" + "bad\n" * 9 + "good\n" * 91)
    assert answers(other, hs.decide("9/100", "p < 5%"))
    press(page, "Remove log.csv")
    assert answers(page, hs.decide("2/200", "p < 5%"))


def test_a_link_from_the_last_release_opens(visit):
    page = visit("?page=compare&data=old%3D912%2F1000%0Anew%3D921%2F1000&margin=-0.005&tau=90")
    assert answers(page, hs.compare("old=912/1000 new=921/1000", margin=-0.005, tau=0.9))
    page.reload()
    assert answers(page, hs.compare("old=912/1000 new=921/1000", margin=-0.005, tau=0.9))


def test_an_error_names_its_field_beside_it_and_marks_only_it(visit):
    page = visit()
    for key, wrong, says in [
        ("tau", "101", "“How sure is sure enough” must be above 0 and below 100%,"),
        ("prior_mean", "300", "“Expected rate” must be"),
        ("prior_strength", "lots", "'lots' for “Worth”"),
    ]:
        right = page.input_value(f"#{key}")
        fill(page, **{key: wrong})
        assert shows(page, f"#{key}-field .fault", says)
        assert [each.get_attribute("id") for each in page.locator("[aria-invalid]").all()] == [key]
        assert not page.locator("#main_chart img, [data-download]").count()
        fill(page, **{key: right})
        assert shows(page, "#answer", "54.1%")
    upload(page, "log.csv", "shop,result\na,1\n")
    fill(page, claim="p < 2%")
    assert shows(page, "#pick_outcome-field .prompt", "“Outcome”")
    assert not page.locator("[aria-invalid], .fault").count()
    press(page, "Go to “Trials”")
    assert page.evaluate("document.activeElement.id") == "pick_trials"
    upload(page, "photo.png", b"\x89PNG\r\n\x1a\n" + bytes(99))
    assert shows(page, "#file-field .fault", "not a table")


def test_the_next_step_is_a_link_filled_in(visit):
    page = visit(BLANK("plan") + "&claim=p>90%25&allow=1&tau=80")
    plan = hs.plan("p > 90%", allow=1, tau=0.8)
    page.click(".hs-next")
    assert shows(page, "#count-field .prompt", "Fill in “Events”")
    fill(page, count="20")
    assert answers(page, hs.decide((20, plan.trials), "p > 90%", tau=0.8))


def test_scores_have_the_controls_that_their_messages_ask_for(visit, tmp_path):
    page = visit(BLANK("score"))
    fill(page, scores="0.2 0.7 0.9", label="fine fraud fine")
    page.locator("#pick_event-field").get_by_role("checkbox", name="fraud").check()
    assert answers(page, hs.score([0.2, 0.7, 0.9], label=[0, 1, 0]))
    new, old = tmp_path / "new.csv", tmp_path / "old.csv"
    new.write_text("score,was\n0.2,fine\n0.7,fraud\n0.9,fine\n")
    old.write_text("score,was\n" + "0.2,fine\n0.6,fine\n0.6,fraud\n0.9,fraud\n" * 30)
    page.set_input_files("#file", new)
    pick(page, label="was")
    page.set_input_files("#calibrate_on", old)
    assert answers(page, hs.score(new, label="was", event="fraud", calibrate_on=old))


def test_a_file_has_the_controls_that_its_messages_ask_for(visit):
    page = visit(BLANK("estimate"))
    upload(page, "a.csv", "day,shop,events,trials\n1,a,1,10\n2,a,,10\n3,a,2,30\n3,b,5,9\n9,a,7,9\n")
    assert shows(page, "#pick_missing-field .prompt", "A blank outcome is")
    pick(page, missing="drop")
    fill(page, pick_where="'shop=a'\nday<5")
    assert answers(page, hs.estimate("3/40"))

    page = visit(BLANK("compare") + "&control=old")
    rows = "".join(f"code{i},{'late' if i % 9 == 0 else 'code0'}\n" for i in range(300))
    upload(page, "b.csv", f"old,new\n{rows}")
    pick(page, outcome="old")
    page.select_option("[aria-label='Outcome, another']", "new")
    page.locator("#pick_event-field").get_by_role("checkbox", name="late").wait_for()
    fill(page, pick_event="code299")
    page.locator("#pick_event-field").get_by_role("checkbox", name="late").check()
    assert shows(page, "#command", "--event late --event code299")


def test_the_prior_builder_takes_what_people_type(visit):
    page = visit(BLANK("estimate") + "&count=1&size=50")
    page.select_option("#prior_kind", "mean")
    fill(page, prior_mean="3", prior_strength="1,000")
    assert answers(page, hs.estimate("1/50", prior="beta(30, 970)"))
    page.select_option("#prior_kind", "history")
    fill(page, prior_counts="5 of 6")
    assert answers(page, hs.estimate("1/50", prior="history(5/6)"))
    page.select_option("#prior_kind", "range")
    fill(page, prior_low="under 5%")
    assert answers(page, hs.estimate("1/50", prior="guess(mode=0, below=5%, prob=90%)"))
    page.wait_for_selector("#prior_picture img[alt*='You typed 5%']")


def test_details_are_behind_a_disclosure(visit):
    page = visit(BLANK("decide") + "&count=7&size=400&claim=p<2%25")
    factor = page.locator("#details").get_by_text("Bayes factor").first
    assert factor.is_hidden()
    while page.locator("#details details:not([open])").count():
        page.locator("#details details:not([open]) > summary").first.click()
    assert factor.is_visible()


def test_a_lost_connection_is_told_and_mended(visit, tmp_path):
    with started(tmp_path) as (address, _):
        page = visit(at=address)
    page.locator("#connection", has_text="connection to howsure is lost").wait_for()
    fill(page, count="2", size="20", claim="p < 10%")
    with started(tmp_path, urlsplit(address).port):
        assert answers(page, hs.decide("2/20", "p < 10%"))
        assert page.is_hidden("#connection")


def test_on_a_phone_the_box_and_the_verdict_stay_in_view(visit):
    page = visit(**PHONE)
    box = page.locator("#prior_strength")
    box.tap()
    place = box.bounding_box()["y"]
    for typed, says in ("lots", "No answer yet"), ("5000", "Refuted"):
        page.keyboard.press("ControlOrMeta+A")
        page.keyboard.type(typed)
        assert shows(page, "#verdict", says)
        verdict = page.locator("#verdict").bounding_box()
        assert 0 <= verdict["y"] < verdict["y"] + verdict["height"] < place < 500
        assert box.bounding_box()["y"] == place
    assert {page.get_attribute(f"#{key}", "inputmode") for key in ("count", "tau")} == {"decimal"}
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_every_page_opens_on_an_answer_that_fits_a_phone(visit):
    page = visit(**PHONE)
    for each in PAGES.values():
        go(page, each.label)
        page.locator("h1", has_text=each.question).wait_for()
        if each.examples:
            assert len(page.get_attribute("#main_chart img", "alt")) > 40
        assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_lot_an_imperfect_test_and_a_prediction(visit):
    page = visit(BLANK("decide") + "&count=4&size=50&claim=p<20%25")
    unfold(page, "How the trials were collected")
    fill(page, lot="1,200")
    assert answers(page, hs.decide("4/50", "p < 20%", lot=1200))
    fill(page, lot="", sensitivity="84", specificity="399/401")
    assert answers(page, hs.decide("4/50", "p < 20%", sensitivity=0.84, specificity="399/401"))
    fill(page, sensitivity="", specificity="")
    go(page, "Predict")
    fill(page, next="500")
    assert answers(page, hs.predict("4/50", next=500))


def test_eval_results_need_no_choices_and_compare_takes_a_file_for_each_group(visit):
    def junit(failures):
        failed = ["<failure/>" * (number < failures) for number in range(40)]
        cases = (f'<testcase name="t{n}">{each}</testcase>' for n, each in enumerate(failed))
        return f"<testsuite>{''.join(cases)}</testsuite>"

    page = visit(BLANK("estimate"))
    upload(page, "main.xml", junit(2))
    assert answers(page, hs.estimate("38/40"))
    upload(page, "pr.xml", junit(12), into=".add input")
    assert shows(page, "#answer", "80 trials")
    go(page, "Compare")
    press(page, "Go to “Control”")
    assert page.evaluate("document.activeElement.id") == "control"
    assert 0 < page.locator("#control").bounding_box()["y"] < page.viewport_size["height"]
    assert page.inner_text("label[for=file]") == "Your files"
    pickers = "#pick_header, #pick_outcome, #pick_event, #pick_events, #pick_trials"
    assert not page.locator(pickers).locator("visible=true").count()
    page.select_option("select#control", "main")
    assert shows(page, "#answer .hs-refuted", "main")
    upload(page, "log.csv", "arm,result\na,1\n")
    page.locator("#pick_outcome").wait_for()
    assert page.locator(pickers).locator("visible=true").count() == 5


def test_monitor_follows_a_comparison_and_a_design_has_its_controls(visit):
    rows = "".join(f"{d},old,50,1000\n{d},new,{70 + d},1000\n" for d in range(1, 7))
    page = visit(BLANK("compare"))
    upload(page, "days.csv", f"day,arm,events,trials\n{rows}")
    pick(page, by="arm")
    page.select_option("select#control", "old")
    unfold(page, "How the trials were collected")
    pick(page, cluster="day")
    assert shows(page, "#command", "--cluster day")
    pick(page, cluster="")
    go(page, "Monitor")
    pick(page, order="day")
    assert shows(page, "#answer .hs-supported", "new")
    go(page, "Trend")
    assert shows(page, "#rows", "Every segment")
