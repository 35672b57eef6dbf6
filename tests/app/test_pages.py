"""What needs no browser."""

import asyncio
import gzip
import html
import re
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from running import figures, howsure
from starlette.requests import Request

import howsure as hs
from howsure.analyses import QUESTIONS
from howsure.app import answer, examples, layout, links, rows, server, typed
from howsure.app.pages import PAGES, page_named
from howsure.app.question import Question
from howsure.display.blocks import NextStep
from howsure.errors import InputError
from howsure.files import NamedFile
from howsure.results.analysis import declaration_of

EXAMPLES = [(page.slug, name) for page in PAGES.values() for name in page.examples]
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]+")


def opened(link, **files):
    query = dict(parse_qsl(link.removeprefix("?"), keep_blank_values=True))
    page = page_named(query.get("page"))
    return Question(links.opening_values(page, query) | {"page": page.slug}, files)


def example(slug, name, **changes):
    return opened(links.address(PAGES[slug], links.example_values(PAGES[slug], name) | changes))


def result_of(question):
    return question.page.analysis(**question.arguments())


def words_shown(question):
    updates = list(answer.updates(question))
    text = " ".join(part for update in updates for part in update["parts"].values())
    text = re.sub(r'<details id="command">.*?</details>|data:image[^"]*', "", text, flags=re.S)
    return html.unescape(text)


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_page_offers_exactly_the_declared_options(name):
    page = page_named(name)
    offered = {each.option.name for each in page.fields.values() if each.option}
    assert (page.name, offered) == (name, set(declaration_of(getattr(hs, name)).options))
    request = type("Request", (), {"query_params": {"page": page.slug, "v": "2"}})
    shown = str(layout.page_for(request).children[-1])
    assert set(re.findall(r'data-key="(\w+)"', shown)) == {*page.fields, "title"}
    assert not OPTION.findall(shown)


@pytest.mark.parametrize(("slug", "name"), EXAMPLES)
def test_each_example_gives_an_answer_its_command_and_a_next_step(
    slug, name, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for file, text in examples.FILES.items():
        Path(file).write_text(text)
    result = result_of(question := example(slug, name))
    assert figures(result.call.command().removeprefix("howsure ")) == result.to_dict()
    assert not OPTION.findall(words_shown(question))
    view = result.view()
    for step in (each for each in (*view.answer, *view.figures) if isinstance(each, NextStep)):
        followed = opened(links.next_step(step.call, is_example=False)[1])
        if re.search("EVENTS|FILE", repr(step.call)):
            asks = re.search("Fill in “(Events|Groups)”|in place of EVENTS", words_shown(followed))
            assert asks or followed.page.name == "plan"
        else:
            direct = getattr(hs, step.call.name)(**step.call.arguments)
            assert result_of(followed).to_dict() == direct.to_dict()


@pytest.mark.parametrize("slug", PAGES)
def test_no_message_shows_an_options_name_and_each_has_a_field(slug, monkeypatch):
    monkeypatch.setattr(answer.html, "as_image", lambda *_: b"")
    page, faults = PAGES[slug], 0
    for name in list(page.examples)[:1]:
        on_file = {page.file_key: "example-shops.csv"} if page.data else {}
        for key, each in page.fields.items():
            wrong = "yes" if each.control == "switch" else "shop" if each.is_column else "-7x"
            question = example(
                slug, name, **(on_file if each.source == "file" else {}) | {key: wrong}
            )
            for update in answer.updates(question):
                if fault := update.get("fault"):
                    faults += 1
                    assert fault["key"] in page.fields
                    assert not OPTION.findall(fault["text"])
    assert faults > 3


# Each link is as howsure 0.1 made it, beside the call that it stood for there.
@pytest.mark.parametrize(
    ("link", "command"),
    [
        (
            "?page=decide&count=7&size=400&claim=p+%3C+2%25&tau=90&level=90&prior_kind=mean",
            'decide 7/400 --claim "p<2%" --tau 0.9 --level 0.9 --prior "beta(3, 97)"',
        ),
        (
            "?count=1&size=90&claim=0.001<p<.05&tau=99.5&prior_kind=range&prior_low=0.005&prior_doubt=0.5",
            'decide 1/90 --claim "0.001<p<0.05" --tau 0.995 '
            '--prior "robust(between(0.5%, 6%, prob=90%), doubt=0.5%)"',
        ),
        (
            "?page=decide&count=1&size=90&claim=p<5%25&tau=90&cost_wrong_support=3&cost_missed_support=1&interval=hdi",
            'decide 1/90 --claim "p<5%" --tau 0.75 --interval hdi',
        ),
        (
            "?page=estimate&count=6&size=9&prior_kind=history&prior_weight=50",
            'estimate 6/9 --prior "history(5/6, weight=0.5)"',
        ),
        (
            "?page=compare&data=a%3D9/90%0Ab%3D8/90&margin=-0.5&equivalent=0.01&control=b&better=lower",
            "compare a=9/90 b=8/90 --margin=-0.5 --equivalent 0.01 --control b --better lower",
        ),
        (
            "?page=compare&data=b%3D1/1+000%0Acontrol%3D2/9&control=",
            "compare b=1/1000 control=2/9 --control b",
        ),
        (
            "?page=plan&claim=p+%3E+90%25&allow=1&at=95%25,+0.99&data=3+of+3",
            'plan 3/3 --claim "p>90%" --allow 1 --at 0.95,0.99',
        ),
        (
            "?page=plan&count=7&claim=p<2%25&design=power&at=0.005",
            'plan --claim "p<2%" --power 0.8 --at 0.005',
        ),
        (
            "?page=plan&claim=p>20%25&design=looks&looks=100,200&futility=0.1",
            'plan --claim "p>20%" --looks 100,200 --futility 0.1',
        ),
        (
            "?page=plan&claim=p>20%25&design=trials&max_false_support=0.03",
            'plan --claim "p>20%" --trials 100 --max-false-support 0.03',
        ),
        (
            "?page=plan-compare&baseline=0.1&at=12%25&design=trials&control_trials=500",
            "plan-compare --baseline 0.1 --at 0.12 --trials 1000 --control-trials 500",
        ),
        (
            "?page=monitor&data=2/200+1/200%0A3/200,1/200&claim=p<0.02",
            'monitor 2/200 1/200 3/200 1/200 --claim "p<2%"',
        ),
        (
            "?page=score&scores=0.03+0.5%0A0.2+0.9&threshold=0.5",
            "score 0.03 0.5 0.2 0.9 --threshold 0.005",
        ),
        (
            "?page=score&scores=0.03+0.5&rule=costs&cost_review=0.4",
            "score 0.03 0.5 --cost-false-positive 1 --cost-false-negative 3 --cost-review 0.4",
        ),
    ],
)
def test_a_link_from_the_last_release_means_what_it_did(link, command):
    question = opened(link)
    reloaded = opened(links.address(question.page, question.given))
    assert result_of(question).to_dict() == result_of(reloaded).to_dict() == figures(command)


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ("3/500, 2/1,500;1 of 20", [(3, 500), (2, 1500), (1, 20)]),
        ("1/200,100/200", [(1, 200), (100, 200)]),
        ("bad\tall\n3\t500\r\n2\t400\n", [(3, 500), (2, 400)]),
        ("Mon 3 of 500\nTue: 2/400", [(3, 500), (2, 400)]),
        ("10/14/2024\t3/500\n10/15/2024\t2/400", [(3, 500), (2, 400)]),
        ("2023\t3\t500\n2024\t2\t400", [(3, 500), (2, 400)]),
        ("10/14\t3/500", None),
        ("10/14 3/500\n10/15 2/400", None),
        ("10/14\t3\t500\n10/15\t2\t400", [(3, 500), (2, 400)]),
        ("2024-10-15\t3\t500\n2024-10-14\t2\t400", None),
        ("3\t497\t500", None),
        ("3\t500\t0.6%", None),
        ("1 200/3000", None),
        ("3/500 7", None),
    ],
)
def test_batches_are_read_rightly_or_refused(text, pairs):
    if pairs is None:
        with pytest.raises(InputError):
            typed.batches(text)
    else:
        assert typed.batches(text) == hs.Counts(*zip(*pairs, strict=True))


def test_a_carried_choice_that_a_page_lacks_is_set_back_with_a_notice():
    query = {"page": "compare", "v": "2", "prior_kind": "pooled", "claim": '"><b>'}
    shown = str(layout.page_for(type("Request", (), {"query_params": query})).children[-1])
    assert "does not offer" in shown
    assert "pooled" not in shown
    assert 'name="claim" value="&#34;&gt;&lt;b&gt;"' in shown


@pytest.mark.parametrize(
    ("link", "key"),
    [
        ("monitor&batches=A=1/9+B=2/9", "monitor_design"),
        ("monitor&batches=1/9+2/9&monitor_design=groups", "monitor_design"),
        ("monitor&file=example-shops.csv&pick_by=shop&monitor_design=groups", "control"),
        ("decide&count=1&size=9&claim=p<0.5", "claim"),
        ("decide&count=1&size=9&claim=p<5%25&sensitivity=0.9", "sensitivity"),
        ("predict&count=1&size=9", "next"),
        ("prior", "prior_kind"),
        ("prior&prior_kind=range", "prior_high"),
        ("prior&prior_kind=mean&prior_mean=under+5", "prior_kind"),
    ],
)
def test_a_step_not_yet_taken_is_a_prompt_beside_its_field(link, key):
    (fault,) = (u["fault"] for u in answer.updates(opened(f"?v=2&page={link}")) if "fault" in u)
    assert (fault["key"], fault["is_prompt"]) == (key, True)


def test_segments_sort_by_number_and_are_never_rounded_to_an_end_or_onto_tau():
    counts = hs.Counts([0, 0, 90], [10**7, 147, 100], names=["2", "10", "1"])
    result = hs.decide(counts, "p < 2%")
    shown = rows.shown(rows.segments_of(result, "-Name"), 0, result.tau).columns
    assert shown["Name"] == ["10", "2", "1"]
    assert shown["Chance %"] == ["94.97", ">99.9", "<0.1"]
    assert shown["Estimate %"][1] == "<0.001"
    predicted = rows.segments_of(hs.predict(counts, next=10), "")
    assert predicted["Estimate"][0] == pytest.approx(10 * 91 / 102)


def test_pasted_groups_lists_and_scores():
    assert typed.groups("new page\t3\t500\nv 2: 1 of 9") == {
        "new page": hs.Counts(3, 500),
        "v 2": hs.Counts(1, 9),
    }
    assert typed.batches("A\t1\t9\nB\t2\t9\nA\t3\t9\nB\t4\t9") == {
        "A": [(1, 9), (3, 9)],
        "B": [(2, 9), (4, 9)],
    }
    assert typed.groups("a=1,000/9,000, b=2/1,500")["b"] == hs.Counts(2, 1500)
    assert typed.numbers("10,20,30 1,000", "trials") == ["10", "20", "30", "1,000"]
    assert typed.numbers("1%,2% 0.5 %; 7", "%") == ["1%", "2%", "0.5%", "7%"]
    assert typed.scores("Score\n0.2\n0.3", "") == {"scores": ["0.2", "0.3"]}
    with pytest.raises(hs.InputError, match="'n/a'"):
        hs.score(typed.scores("n/a\n0.2\n0.3", "")["scores"])
    assert typed.scores("0.2\t0\n0.9\t1", "") == {"scores": ["0.2", "0.9"], "label": ["0", "1"]}
    for text, unit in ("1,5", "%"), ("2, 0.5, 3", "%"), ("300,600,900", "trials"):
        with pytest.raises(typed.NotReadyError) as asked:
            typed.numbers(text, unit)
        assert len({tuple(typed.numbers(each, unit)) for each in asked.value.readings}) == 2
    for text in "A=1/1 000 B=2/9", "A 1/9 B 2/9", "A=1/9\nA=2/9", "1/9\n2/9":
        with pytest.raises(InputError, match="Cannot read"):
            typed.groups(text)


@pytest.mark.parametrize("slug", PAGES)
def test_typed_text_is_never_read_as_a_path(slug, tmp_path):
    secret = tmp_path / "secret.csv"
    secret.write_text("events,trials,score\n31337,99999,0.5\n")
    page = PAGES[slug]
    for key in {*page.subject, "calibrate_on", "studies"} & page.fields.keys():
        for text in str(secret), f"a={secret} b={secret}":
            changes = {key: text} | ({"prior_kind": "text"} if key == "prior_text" else {})
            shown = words_shown(example(slug, next(iter(page.examples)), **changes))
            assert "31337" not in shown.replace(",", "")


def test_a_visitors_text_stays_as_typed_and_has_a_limit():
    shown = words_shown(opened("?v=2&page=compare&groups=<b>x --y=1/9%0Az=2/9"))
    assert "<b>x --y" in shown
    parts = [u["parts"] for u in answer.updates(opened("?v=2&page=compare&groups=<b>=1/9 z=2/9"))]
    assert "<b>" not in repr(parts)
    assert "over 20,000 characters" in words_shown(
        opened("?v=2&page=score&scores=" + "1 " * 10_001)
    )


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("Under 1%", "p < 1%"),
        ("p < 5", "p < 5%"),
        ("<0.5%", "p <0.5%"),
        ("the rate is at least 90 percent", "p >= 90%"),
        ("no more than 2.5", "p <= 2.5%"),
        ("between 45 and 55%", "45% < p < 55%"),
        ("45% < p < 55%", "45% < p < 55%"),
        ("2 > p", "2% > p"),
        ("p < 500 ppm", "p < 500 ppm"),
    ],
)
def test_a_claim_may_be_in_words_and_its_numbers_are_in_percent(text, meant):
    assert typed.claim(text) == meant


@pytest.mark.parametrize(
    ("text", "offered"),
    [("failure rate < 5%", ("p < 5%",)), ("not under 5", ()), ("p isn't over 5%", ())],
)
def test_a_claim_about_something_else_than_p_is_never_taken_for_one(text, offered):
    with pytest.raises(InputError) as raised:
        result_of(opened(links.address(PAGES["decide"], {"count": "1/9", "claim": text})))
    assert getattr(raised.value, "readings", ()) == offered


@pytest.mark.parametrize(
    ("link", "options"),
    [
        ("allow=1&false_support=5", {"allow": 1, "false_support": 0.05}),
        ("plan_design=trials&plan_trials=80&allow=2", {"trials": 80, "allow": 2}),
    ],
)
def test_a_plan_with_its_own_boundary_says_that_how_sure_is_not_used(link, options):
    question = opened(f"?v=2&page=plan&claim=p<5%25&tau=90&{link}")
    assert result_of(question).to_dict() == hs.plan("p<5%", **options).to_dict()
    assert "not used" in next(answer.updates(question))["parts"]["tau-field"]


def test_named_batches_go_to_compare_as_totals_until_the_visitor_changes_those():
    def on_compare(values):
        return opened(links.address(PAGES["compare"], values)).given

    first = on_compare({"batches": "A=1/9 B=2/9 A=3/10 B=4/11"})
    assert first["groups"] == "A=4/19\nB=6/20"
    later = first | {"batches": "A=1/5 B=2/5"}
    assert on_compare(later)["groups"] == "A=1/5\nB=2/5"
    assert on_compare(later | {"groups": "x=1/2 y=1/3"})["groups"] == "x=1/2 y=1/3"


@pytest.mark.parametrize(
    ("columns", "picked", "spare"),
    [
        ("a,b", "", set()),
        ("a,b", "&pick_outcome=a", {"events", "trials"}),
        ("a,b", "&pick_outcome=a&pick_trials=b", {"events"}),
        ("a,b", "&pick_events=a", {"outcome", "event"}),
        ("Events,Trials", "", {"outcome", "event"}),
    ],
)
def test_pickers_that_a_file_does_not_need_are_spare(columns, picked, spare, tmp_path):
    (path := tmp_path / "log").write_text(f"{columns}\n1,5\n")
    question = opened(f"?v=2&page=estimate&file=log{picked}", log=NamedFile(path, "log"))
    parts = next(answer.updates(question))["parts"]
    assert {key for key in parts if "data-spare" in parts[key]} == {
        f"pick_{n}-field" for n in spare
    }


@pytest.mark.parametrize(
    ("link", "key", "says"),
    [
        ("prior&prior_kind=range&prior_low=6&prior_high=2", "prior_high", "must be above 6%"),
        ("prior&prior_kind=range&prior_low=6&prior_high=6", "prior_high", "must be above 6%"),
        ("decide&count=1/9&claim=" + "p" * 20_001, "claim", "“Claim” has over 20,000"),
        ("score&scores=0.2%091%090", "scores", "Paste one column"),
        ("score&scores=0.2%09a%0A0.3%09b%0A0.4%09c", "scores", "Paste one column"),
        ("score&scores=0.2%091%0A0.3%090&label=1+0", "scores", "Paste one column"),
        ("monitor&batches=10/14%093/500", "batches", "The line '10/14 3/500' could be"),
        ("monitor&batches=A=1/9%0A2/9", "batches", "Name every batch"),
    ],
    ids=lambda text: text[:40],
)
def test_typed_text_that_cannot_be_used_is_refused_beside_its_field(link, key, says):
    (fault,) = (u["fault"] for u in answer.updates(opened(f"?v=2&page={link}")) if "fault" in u)
    assert (fault["key"], fault["is_prompt"]) == (key, False)
    assert says in fault["text"]


@pytest.mark.parametrize(
    ("contents", "says"),
    [
        (gzip.compress(b"events,trials\n1,9\n", mtime=0)[:-9], "damaged"),
        (b"PK\x03\x04 and no more", "damaged"),
        (gzip.compress(gzip.compress(b"events,trials\n1,9\n")), "packed twice"),
        (gzip.compress(b"PK\x03\x04"), "packed twice"),
        (b"%PDF-1.7", "a picture or a document"),
    ],
    ids=["cut gzip", "cut zip", "gzip in gzip", "zip in gzip", "pdf"],
)
def test_a_damaged_or_twice_packed_upload_is_refused(contents, says, tmp_path):
    (path := tmp_path / "log").write_bytes(contents)
    with pytest.raises(InputError, match=f"'log' is {says}"):
        result_of(opened("?v=2&page=estimate&file=log", log=NamedFile(path, "log")))


@pytest.mark.parametrize(
    ("name", "length", "status"),
    [("result.json", 2**20, 400), ("result.json", 2**20 + 1, 404), ("other.json", 2, 404)],
)
def test_a_download_needs_a_known_name_and_a_whole_form_within_its_limit(name, length, status):
    async def receive():
        return {"type": "http.request", "body": b"{}"}

    headers = [(b"content-length", b"%d" % length)]
    request = Request({"type": "http", "headers": headers, "path_params": {"name": name}}, receive)
    # Playwright may keep an event loop on this thread.
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(asyncio.run, server.download(request)).result().status_code == status


def test_a_cost_may_have_a_currency_sign():
    link = (
        "?v=2&page=decide&count=1/9&claim=p<5&cost_wrong_support=$3,000&cost_missed_support=1000+$"
    )
    assert result_of(opened(link)).tau == 0.75


def test_an_answer_with_no_rows_has_none_to_download():
    (refusal,) = answer.download(
        opened("?v=2&page=prior&prior_kind=text&prior_text=jeffreys"), "table.csv"
    )
    assert "no rows to download" in refusal.message


def test_without_the_extra_the_message_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "shiny", None)
    ran = howsure("app")
    assert ran.status == 2
    assert 'pip install ".[app]"' in ran.err


def test_a_port_in_use():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = howsure(f"app --no-browser --port {taken.getsockname()[1]}")
    assert ran.status == 2
    assert "--port 0" in ran.err


@pytest.mark.parametrize("page", ["monitor", "trend"])
def test_typed_batches_that_only_grow_can_be_confirmed(page):
    given = {"page": page, "claim": "p < 2%", "batches": "1/100 2/200 3/300 4/400 5/500"}
    question = Question(given | {"pick_independent": "yes"})
    assert question.page.analysis(**question.arguments()).trials == 1500
