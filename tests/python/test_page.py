"""The status page of a real coordinator, in the system's Chromium."""

import re
import shutil
import signal

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "this test needs chromium"
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=chromium, args=[only_loopback])


@pytest.fixture
def page(browser, cluster):
    """Fails any test in which the page throws, breaks its security policy or asks another host for something."""
    page = browser.new_page()
    errors, urls = [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
    page.on("request", lambda request: urls.append(request.url))
    yield page
    page.close()
    assert errors == []
    assert [url for url in urls if not url.startswith(f"http://{cluster.http_address}/")] == []


def visit(page, cluster):
    page.goto(f"http://{cluster.http_address}/")


def field(root, name):
    return root.locator(f"[data-field={name}]")


def edit_status(page, edit):
    """Alters the coordinator's real answers, to show what would take a cluster weeks to reach."""
    status = page.request.get(f"{page.url}page/status.json").json()
    edit(status)
    page.route("**/status.json", lambda route: route.fulfill(json=status))


def test_follows_a_job_from_start_to_end_without_reloading(page, cluster):
    cluster.start_coordinator()
    visit(page, cluster)
    expect(page.get_by_text("No job is running")).to_be_visible()
    expect(page.get_by_text("No worker is connected")).to_be_visible()

    job = cluster.client("submit", "18", "--method", "prefix")
    card = page.locator(".job")
    expect(field(card, "id")).to_have_text(job)
    expect(field(card, "waiting")).to_contain_text("Waiting for")
    expect(card.locator(".map i:not(.w)")).to_have_count(0)

    slow = cluster.start_worker("--kernel", "plain", "--name", "tortoise", "--machine", "shed")
    expect(page.locator("#workers tbody tr")).to_contain_text(re.compile(r"tortoise\s+busy\s+shed\s+plain"))
    expect(field(card, "eta")).to_have_text(re.compile(r"\d+ (s|min|h)"))
    expect(card.locator(".map .d").first).to_be_visible()
    expect(card.locator(".map .l").first).to_be_visible()
    expect(page.locator("#chart")).to_have_attribute("aria-label", re.compile(r"[1-9][\d.,]* at the peak"))
    page.get_by_role("button", name="7 d").click()
    expect(page.locator("#chart")).to_have_text("Not enough samples yet")

    cluster.client("pause", job)
    expect(field(card, "state")).to_have_text("paused")
    slow.terminate()
    cluster.client("resume", job)
    cluster.start_worker()
    cluster.client("wait", job)
    expect(field(page, "solutions")).to_have_text("666090624")
    expect(field(page, "check")).to_have_text("matches OEIS")
    expect(card).to_have_count(0)
    expect(page.locator(".machines tbody tr").filter(has_text="shed")).to_be_visible()


def test_tells_of_workers_that_come_and_go(page, cluster):
    cluster.start_coordinator()
    visit(page, cluster)
    polite, doomed = (cluster.start_worker("--name", name, "--machine", "shed") for name in ["polite", "doomed"])
    expect(page.locator("#workers tbody tr")).to_have_count(2)
    polite.terminate()
    expect(page.locator("#departed tbody tr")).to_contain_text([re.compile(r"polite\s+shed")])
    doomed.kill()
    expect(field(page.locator("#departed"), "name")).to_have_text(["doomed", "polite"])
    expect(field(page.locator("#events"), "kind")).to_have_text(["lost", "left", "joined", "joined"])


def test_a_doubt_stands_beside_the_count(page, cluster):
    cluster.start_coordinator()
    cluster.start_worker("--machine", "suspect")
    cluster.client("submit", "10", "--recheck", "0", "--wait")
    visit(page, cluster)
    ended = page.locator("#ended")
    expect(field(ended, "state")).to_have_text("succeeded")
    cluster.client("bar", "suspect")
    expect(field(ended, "state")).to_have_text("in doubt")
    expect(field(ended, "doubt")).to_contain_text("suspect")
    expect(page.locator("#events li").filter(has_text="barred").first).to_contain_text("suspect")


def test_draws_a_board_with_a1_at_the_bottom_left(page, cluster):
    def square_of(shape):
        box = page.locator(f".job .board .{shape}").evaluate("path => { const b = path.getBBox(); return [b.x, b.y] }")
        return [int(edge) for edge in box]

    cluster.start_coordinator()
    cluster.client("submit", "30", "--queen", "b4", "--block", "ab30")
    visit(page, cluster)
    expect(page.get_by_role("img", name="Queens on b4. Blocked: ab30.")).to_be_visible()
    assert (square_of("queens"), square_of("blocked")) == ([1, 26], [27, 0])


def test_says_when_the_coordinator_is_dead_or_frozen_and_recovers(page, cluster):
    cluster.start_coordinator()
    cluster.client("submit", "12")
    visit(page, cluster)
    connection, outage = page.get_by_role("status"), page.get_by_text("The coordinator is not answering")
    expect(connection).to_have_text("live")

    cluster.coordinator.kill()
    cluster.coordinator.wait()
    expect(outage).to_be_visible()
    expect(page.locator(".job")).to_be_visible()
    cluster.start_coordinator()
    expect(outage).to_be_hidden()

    cluster.coordinator.send_signal(signal.SIGSTOP)
    expect(connection).to_have_text("offline")
    cluster.coordinator.send_signal(signal.SIGCONT)
    expect(connection).to_have_text("live")


def test_needs_the_client_token(page, cluster):
    cluster.start_coordinator(client="the-client-token", worker="the-worker-token")
    job = cluster.client("submit", "12")
    visit(page, cluster)
    for wrong in ["the-worker-token", "jeton-\u265b"]:
        page.get_by_label("Client token").fill(wrong)
        page.get_by_role("button", name="Show status").click()
        expect(page.get_by_text("That is not the client token")).to_be_visible()
        assert job not in page.content()

    page.get_by_label("Client token").fill(" the-client-token ")
    page.keyboard.press("Enter")
    expect(field(page, "id")).to_have_text(job)
    page.reload()
    expect(field(page, "id")).to_have_text(job)
    assert "token" not in page.url


def test_a_name_stays_text(page, cluster):
    name = "<img src=x><b>&amp;</b>"
    cluster.start_coordinator()
    worker = cluster.start_worker("--name", name, "--machine", name)
    cluster.client("submit", "8", "--wait", "--label", name)
    visit(page, cluster)
    expect(field(page.locator("#workers"), "name")).to_have_text(name)
    worker.terminate()
    for section, part in [("departed", "name"), ("events", "subject"), ("ended", "label"), ("ended", "machine")]:
        expect(field(page.locator(f"#{section}"), part).first).to_have_text(name)
    expect(page.locator("main img, main b:not([data-field])")).to_have_count(0)


@pytest.mark.parametrize("width", [320, 390, 768, 900, 1280])
def test_the_longest_values_keep_every_digit_and_fit(page, cluster, width):
    count = str(2**88 + 1)

    def lengthen(status):
        status["endedJobs"][0]["solutions"] = count
        status["unfinishedJobs"][0]["estimate"] = {"solutions": count, "low": count, "high": count}

    cluster.start_coordinator()
    cluster.start_worker("--name", "w" * 128, "--machine", "m" * 128)
    cluster.client("submit", "8", "--queen", "a1", "--label", "x" * 128, "--wait")
    cluster.client("pause", cluster.client("submit", "32", "--queen", "a1", "--block", "c2", "--label", "x" * 128))
    page.set_viewport_size({"width": width, "height": 800})
    visit(page, cluster)
    edit_status(page, lengthen)
    expect(field(page, "solutions")).to_have_text(count)
    expect(field(page, "estimate")).to_have_text(count)
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_follows_the_colour_scheme(page, cluster):
    def brightness(style):
        colour = page.evaluate(f"getComputedStyle(document.body).{style}")
        return sum(map(int, re.findall(r"\d+", colour))) / 3

    cluster.start_coordinator()
    visit(page, cluster)
    page.emulate_media(color_scheme="light")
    assert brightness("backgroundColor") > 200 and brightness("color") < 60
    page.emulate_media(color_scheme="dark")
    assert brightness("backgroundColor") < 60 and brightness("color") > 200
