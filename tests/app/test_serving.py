"""The server under load and misuse, in another browser, and behind a proxy. All on loopback."""

import asyncio
import gzip
import os
import socket
import subprocess
import threading
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from functools import partial
from urllib.parse import urlsplit

import psutil
import pytest
from app import slow_jobs
from app.browsing import answers, download, fill, go, headline, shows, started, upload
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import howsure as hs
from howsure.app import jobs, uploads
from howsure.errors import InputError
from howsure.files import NamedFile

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
  access_log off;
  client_body_temp_path body; proxy_temp_path proxy;
  fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
  server {{
    listen 127.0.0.1:{port};
    location /tools/howsure/ {{
      proxy_pass {address};
      proxy_http_version 1.1;
      proxy_set_header Host $http_host;
      proxy_set_header Upgrade $http_upgrade;
      proxy_set_header Connection upgrade;
    }}
  }}
}}
"""


def eventually(holds, seconds=20):
    end = time.monotonic() + seconds
    while not holds() and time.monotonic() < end:
        time.sleep(0.05)
    return holds()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def run(coroutine):
    """In a thread of its own, since Playwright keeps an event loop on this one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


def finish(job):
    async def parts():
        return [each async for each in jobs.run(job)]

    return run(parts())


def test_a_job_is_stopped_at_its_limits_and_the_next_one_runs(monkeypatch):
    monkeypatch.setattr(jobs, "MAX_MEMORY", 6 * 10**8)
    with pytest.raises(InputError, match=r"over 0\.6 GB of memory"):
        finish(partial(slow_jobs.hold, 7 * 10**8))
    with pytest.raises(InputError, match="went wrong"):
        finish(partial(slow_jobs.hold, -1))
    assert finish(partial(iter, "ab")) == ["a", "b"]
    monkeypatch.setattr(jobs, "MAX_SECONDS", 0.3)
    with pytest.raises(InputError, match=r"over 0\.3 seconds"):
        finish(partial(slow_jobs.hold, 0))


def test_no_more_jobs_run_at_once_than_there_are_workers(monkeypatch):
    def watch(*_):
        threads.add(threading.get_ident())
        time.sleep(0.2)

    async def one():
        return [each async for each in jobs.run(None)]

    async def many():
        await asyncio.gather(*(one() for _ in range(12)))

    threads = set()
    monkeypatch.setattr(jobs, "_watch", watch)
    run(many())
    assert 1 < len(threads) <= 8


def test_a_job_that_nobody_waits_for_is_stopped():
    async def leave():
        async with aclosing(jobs.run(partial(slow_jobs.hold, 0))) as parts:
            return await anext(parts)

    worker = run(leave())
    assert worker != os.getpid()
    assert eventually(lambda: not psutil.pid_exists(worker), 5)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="It needs a named pipe.")
def test_a_slow_job_shows_progress_holds_up_nobody_and_ends_with_its_question(visit, tmp_path):
    def is_waiting():
        """Opening a pipe like this works only while something has it open to read."""
        try:
            writers.append(os.open(stored, os.O_WRONLY | os.O_NONBLOCK))
        except OSError:
            return False
        return True

    writers = []
    with started(tmp_path) as (address, _):
        slow, quick = visit("?page=estimate", at=address), visit(at=address)
        for number, leave in enumerate([lambda: go(slow, "Start blank"), slow.close]):
            # A pipe in place of the stored file makes a job that never ends.
            slow.route("**/upload?name=*", lambda route: stall(route, tmp_path), times=1)
            upload(slow, f"{number}.csv", "events,trials\n1,2\n")
            (stored,) = tmp_path.glob(f"howsure-*/{number}.csv")
            slow.locator("#progress", has_text="Working… 1 s").wait_for()
            assert eventually(is_waiting)
            fill(quick, count=str(number), size="50", claim="p < 9%")
            assert answers(quick, hs.decide((number, 50), "p < 9%"))
            leave()
            assert eventually(lambda: not is_waiting(), 10)
    for each in writers:
        os.close(each)


def stall(route, folder):
    reply = route.fetch(post_data=b"")
    (stored,) = folder.glob(f"howsure-*/{route.request.url.rpartition('=')[2]}")
    stored.unlink()
    os.mkfifo(stored)
    route.fulfill(response=reply)


def test_another_site_is_refused(address):
    socket_address = f"ws://{urlsplit(address).netloc}/websocket/"
    with connect(socket_address, origin=address.rstrip("/"), proxy=None) as ours:
        assert "sessionId" in ours.recv(10)
    with pytest.raises(InvalidStatus, match="403"):
        connect(socket_address, origin="http://127.0.0.1:1", proxy=None)
    sent = urllib.request.Request(f"{address}upload?name=a", b"1", {"Origin": "null"})
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(sent)


def test_an_upload_has_limits_and_is_deleted_once_no_page_uses_it(monkeypatch, tmp_path):
    async def chunks(size):
        yield bytes(size)

    async def use():
        with pytest.raises(InputError, match="50 MB"):
            await uploads.receive("a", chunks(uploads.MAX_BYTES + 1))
        tokens = {"a.csv": await uploads.receive("../a.csv", chunks(60))}
        with pytest.raises(InputError, match="no room"):
            await uploads.receive("b", chunks(60))
        path = uploads.named(tokens)["a.csv"].path
        assert path.parent.name.startswith("howsure-")
        for pages, is_kept in (1, True), (-1, False):
            uploads.hold(tokens, pages)
            await asyncio.sleep(0.1)
            assert path.exists() is is_kept

    monkeypatch.setattr(uploads, "KEPT_SECONDS", 0.01)
    monkeypatch.setattr(uploads, "MAX_BYTES_OF_ALL", 150_000)
    run(use())
    (packed := tmp_path / "big.gz").write_bytes(gzip.compress(b"1\n" * 10**6) * 101)
    with pytest.raises(InputError, match="200 MB"):
        uploads.check_contents(NamedFile(packed, "big.gz"))


def test_behind_a_proxy_under_a_prefix(visit, address, program, tmp_path):
    port = free_port()
    (tmp_path / "nginx.conf").write_text(NGINX.format(port=port, address=address))
    command = [
        program("/usr/sbin/nginx", "nginx"),
        "-p",
        tmp_path,
        "-c",
        "nginx.conf",
        "-e",
        "stderr",
    ]
    with subprocess.Popen(command) as proxy:
        try:
            assert eventually(lambda: is_listening(port))
            page = visit(at=f"http://127.0.0.1:{port}/tools/howsure/")
            page.click(".hs-next")
            assert shows(page, "h1", "How many trials")
            go(page, "Estimate")
            upload(page, "log.csv", "events,trials\n3,5000\n")
            assert answers(page, hs.estimate("3/5000"))
            assert b"3 events in 5,000 trials" in download(page, "Report")
        finally:
            proxy.kill()


def test_the_main_paths_in_firefox(address, program, tmp_path):
    firefox = program("firefox-esr", module="marionette_driver")
    from marionette_driver.marionette import Marionette

    def says(selector, text):
        script = "return document.querySelector(arguments[0])?.textContent ?? ''"
        return eventually(lambda: text in browser.execute_script(script, [selector]))

    def find(selector):
        return browser.find_element("css selector", selector)

    (tmp_path / "log.csv").write_text("shop,events,trials\na,3,5000\nb,90,1000\n")
    settings = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    settings["network.dns.disabled"] = True
    browser = Marionette(
        app="fxdesktop",
        bin=firefox,
        workspace=str(tmp_path),
        headless=True,
        port=free_port(),
        prefs=settings,
        gecko_log=str(tmp_path / "firefox.log"),
    )
    try:
        browser.start_session()
        browser.navigate(address)
        assert says("#answer", "54.1%")
        find("#count").clear()
        for key, text in {"count": "2", "size": "20", "claim": "p < 2%"}.items():
            find(f"#{key}").send_keys(text)
        assert says("#answer", headline(hs.decide("2/20", "p < 2%")))
        find("#file").send_keys(str(tmp_path / "log.csv"))
        assert says("#preview", "5000")
        find("#pick_by option[value=shop]").click()
        assert says("#rows .hs-refuted", "b")
        find("nav [data-page=estimate]").click()
        assert says("#answer", "2 segments, with 93 events")
        browser.go_back()
        assert says("#rows .hs-refuted", "b")
        find("[data-download='segments.csv']").click()
        saved = tmp_path / "howsure-segments.csv"
        assert eventually(lambda: saved.exists() and "b,refuted" in saved.read_text())
    finally:
        browser.quit(in_app=False, clean=True)
