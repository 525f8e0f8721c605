"""`roadstead dashboard` in a real browser."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.callers import fetch
from tests.support.team import K, Team
from tests.support.waiting import eventually

MARKUP = "<img src=x onerror=\"document.title='taken'\"><b>bold</b>"
GPU = "nvidia.com/gpu"

expect.set_options(timeout=30_000)


@contextmanager
def chromium():
    """Not a fixture, since no async test can run while Playwright's own event loop lasts."""
    if not (program := next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no Chromium on the PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        yield browser.new_page()


@contextmanager
def dashboard(seat, *options):
    with seat.running("dashboard", "--port=0", *options) as (process, output, errors):
        yield re.search(r"http://127\.0\.0\.1:\d+", eventually(lambda: output or errors)[0])[0]
        process.terminate()
        assert process.wait(30) == 0
    assert errors == []


def test_a_job_appears_waits_starts_and_shows_its_log_without_a_reload_and_markup_stays_text(seat):
    team = seat.team
    team.queue(cpu=1)
    ahead = team.admitted(team.workload("ahead", maximumExecutionTimeSeconds=7200))
    with dashboard(seat) as url, chromium() as page:
        loads, requests, problems = [], [], []
        page.on("load", loads.append)
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", problems.append)
        page.on("console", problems.append)

        page.goto(f"{url}/queues/{team.named('main')}")
        expect(page.locator("#waiting")).to_contain_text("No job waits.")
        page.get_by_role("link", name="ahead").focus()
        command = "sh", "-c", 'echo "$0"; until [ -e /here/go ]; do sleep 0.1; done; echo later', MARKUP
        seat("submit", "--name=bert", f"--annotation=note={MARKUP}", "--volume=.:/here", "--", *command)
        row = page.locator("#waiting tbody tr")
        expect(row).to_contain_text(re.compile(r"1\s+bert.*in (2h|1h 5\dm).*insufficient unused quota", re.DOTALL))

        # The focus has outlasted the updates.
        page.keyboard.press("Shift+Tab")
        page.keyboard.press("Enter")
        expect(page.locator("#why")).to_contain_text("It does not fit yet")
        expect(page.locator("#why").get_by_role("link")).to_have_text("workload/ahead")
        expect(page.locator("#annotations")).to_contain_text(MARKUP)

        team.finish(ahead)
        log = page.get_by_role("log")
        expect(page.locator("h1")).to_contain_text("Admitted")
        expect(log).to_contain_text(f"[0] {MARKUP}")
        expect(page.locator("#pods")).to_contain_text("Running")
        expect(page.locator("#why")).to_have_count(0)
        (seat.cwd / "go").touch()
        expect(log).to_contain_text("[0] later")
        expect(page.locator("h1")).to_contain_text("Succeeded")
        expect(page.locator("#history")).to_contain_text("Finished")

        assert log.inner_text().count(MARKUP) == 1
        assert page.locator("main img, main b").count() == 0 and page.title() == "bert · Roadstead"
        assert len(loads) == 2 and problems == []
        assert all(each.startswith(f"{url}/") for each in requests)


def test_each_page_shows_its_part_in_light_and_dark(seat):
    team, cohort = seat.team, seat.team.named("lab")
    team.flavor()
    budget = {"metadata": {"annotations": {"roadstead.dev/budget": f"{GPU}=5000"}}}
    team.api.patch(team.queue(quotas={"plain": {"cpu": 8, GPU: 4}}, cohortName=cohort), budget)
    team.queue("idle", quotas={"plain": {"cpu": 8, GPU: 6}}, cohortName=cohort)
    for name in ("first", "second"):
        seat("submit", f"--name={name}", "--queue=main", "--gpus=7", "--time=1h", "--", "true")

    with dashboard(seat, "-n", team.namespace) as url, chromium() as page:

        def visit(name):
            page.get_by_role("navigation", name="Pages").get_by_role("link", name=name).press("Enter")
            expect(page.locator("h1")).to_have_text(name)

        page.goto(url)
        borrower, lender = (page.locator(f"[id='queue/{team.named(each)}'] tr").first for each in ("main", "idle"))
        expect(borrower).to_contain_text("7 of 4")
        expect(borrower.locator("td.borrowed")).to_have_text("3")
        expect(lender.locator("td.lent")).to_have_text("3")

        visit("Timeline")
        expect(page.locator("rect.forecast")).to_have_count(1)
        page.wait_for_load_state()
        running, forecast = (page.locator(f"rect.{each}").bounding_box() for each in ("running", "forecast"))
        assert running["x"] + running["width"] == pytest.approx(forecast["x"], abs=3)
        visit("Nodes")
        expect(page.locator(".host", has_text="first")).to_contain_text(re.compile("[78] of 8"))
        visit("Budgets")
        expect(page.locator("#budgets tr", has_text=team.named("main"))).to_contain_text("of 5,000 hours a month")
        visit("Jobs")
        page.wait_for_selector("#pulse:visible")
        page.keyboard.type("/pending\n")
        expect(page.locator("#jobs .job a")).to_have_text(["second"])

        def brightness():
            return int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])

        page.wait_for_load_state()
        assert brightness() > 200
        page.emulate_media(color_scheme="dark")
        assert brightness() < 50


def test_it_shows_only_what_its_user_may_read_and_answers_nobody_else(seat):
    team, other = seat.team, Team(seat.team.api)
    team.queue(cpu=1)
    other.create("LocalQueue", "main", spec={"clusterQueue": team.named("main")})
    other.admitted(other.workload("secret", maximumExecutionTimeSeconds=7200))
    team.waits(team.workload_of(team.job("mine", labels={f"{K}max-exec-time-seconds": "60"})))
    seat.become_batch_user()

    with dashboard(seat) as url:
        eventually(lambda: "hidden" in fetch(f"{url}/jobs/{team.namespace}/job/mine").text)
        eventually(lambda: re.search("in (2h|1h 5)", fetch(f"{url}/queues/{team.named('main')}").text))
        statuses = {"/": 200, "/jobs?page=-1&q=%3Cb%3E": 200, "/timeline": 200, "/nodes": 403, "/budgets": 403}
        statuses |= {f"/jobs/{other.namespace}/workload/x": 404, "/queues/%3Cb%3E": 404}
        for path, status in statuses.items():
            answer = fetch(url + path)
            assert answer.status == status, path
            assert "secret" not in answer.text and "<b>" not in answer.text

        for headers in (
            {"Host": "evil.example"},
            {"Host": "localhost.evil.example"},
            {"Origin": "http://evil.example"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"},
        ):
            for path in ("/", "/static/live.js", f"/jobs/{team.namespace}/job/mine/log"):
                assert fetch(url + path, headers).status == 403, headers
        assert fetch(url, {"Host": "localhost:9000", "Origin": "http://localhost:9000"}).status == 200
        assert fetch(url, method="POST").status == 405
        assert "choose another --port" in seat.refusal("dashboard", f"--port={url.rpartition(':')[2]}")

        if os.geteuid() == 0:  # Only root can act as another user.
            script = f"import os, urllib.request as web, encodings.idna; os.setuid(12345); web.urlopen({url!r})"
            assert "403" in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
