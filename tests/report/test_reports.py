"""Each command's report, in a real browser with no network."""

import json

import pytest
from playwright.sync_api import expect, sync_playwright

from pqrig.cli.main import main
from pqrig.report import write_report
from pqrig.testbed.event_log import read_events
from pqrig.toolchain.programs import chromium

MARKUP = "</script><img src=x onerror=alert(1)><b>\"'&amp;"
WIDE_PX, NARROW_PX = 1280, 380
SCENARIO = f"""
format = 1
description = {json.dumps(MARKUP)}
duration = "7 s"
[[nodes]]
name = "plain"
workload = {{ profile = "security", rate = "1/s" }}
[[nodes]]
name = {json.dumps(MARKUP)}
workload = {{ profile = "security", rate = "1/s" }}
"""
TITLES = {
    "run": {"Latency by stage", "Signing times", "Timeline", "All nodes, by state"},
    "bench": {"Mean of keygen, sign, verify", "Signing times", "Flash and RAM of the scheme alone"},
    "profile": {"Own cycles, by cause", "Flame graph"},
    "crosscheck": {"Cycles", "Error of each row"},
    "lifetime": {"Charge over time", "Levels used, by charge", "By cause"},
    "sweep": {"Battery life", "Energy a day"},
    "claims": {"How far apart"},
}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """A folder with a folder for each command's output."""
    folder = tmp_path_factory.mktemp("reports")
    (folder / "scenario.toml").write_text(SCENARIO)
    for name, cycles in (("board", 1000), ("emulated", 1100)):
        quoted = MARKUP.replace('"', '""')
        (folder / f"{name}.csv").write_text(f'name,cycles\nntt,8000\n"{quoted}",{cycles}\n')
    bench = ["bench", "--scheme=ml-dsa-44", "--implementation=default", "--iterations=1"]
    assert main([*bench, "--images", str(folder)]) == 0
    paper = ["security", "--set", "assumptions=paper"]
    for status, *command in (
        (0, "run", folder / "scenario.toml"),
        (0, *bench, "--engine=qemu"),
        (0, "profile", folder / "ml-dsa-44-default.elf", "--until", "sample sign"),
        (1, "crosscheck", folder / "board.csv", "--emulated", folder / "emulated.csv"),
        (0, "lifetime", *paper, "--brief", "--resource-score=battery"),
        (0, "sweep", "lifetime", *paper, "--vary", "policy=adaptive,ml-dsa-87", "--workers=1"),
        (0, "claims", "X-power"),
    ):
        assert main([*map(str, command), "--out", str(folder / command[0])]) == status
    return folder


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium())


@pytest.fixture
def open_report(browser):
    context = browser.new_context(offline=True)
    problems = []

    def open_it(path, width_px=WIDE_PX):
        page, own = context.new_page(), (path.as_uri(), "blob:")
        page.set_default_timeout(300_000)
        page.set_viewport_size({"width": width_px, "height": 900})
        page.on("pageerror", problems.append)
        page.on(
            "console", lambda message: message.type == "error" and problems.append(message.text)
        )
        page.on("request", lambda request: request.url.startswith(own) or problems.append(request))
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-drawn]")
        return page

    yield open_it
    context.close()
    assert problems == []


def result_of(folder):
    return json.loads((folder / "result.json").read_text())


def overflow_px(page):
    return page.evaluate("document.documentElement.scrollWidth - innerWidth")


@pytest.mark.parametrize("kind", TITLES)
def test_a_report_draws_its_charts_narrow_and_wide_and_says_how_to_repeat_it(
    out, open_report, kind
):
    page = open_report(out / kind / "report.html", NARROW_PX)
    assert TITLES[kind] <= set(page.locator("figure h3").all_inner_texts())
    for chart in page.locator(".chart").all():
        assert chart.locator(".point, .js-line, .slice, path.box").count() > 0
    assert overflow_px(page) <= 0
    page.set_viewport_size({"width": WIDE_PX, "height": 900})
    page.locator(".chart .main-svg").first.evaluate(
        "svg => new Promise(done => setInterval(() => svg.clientWidth > 900 && done(), 20))"
    )
    assert overflow_px(page) <= 0
    footer = page.locator("footer").inner_text()
    assert f"pqrig {kind} " in footer
    assert "Renode 1.16.1" in footer
    assert "seed" in footer.lower()


def test_reports_lead_with_their_results_figures_and_name_their_firmware(out):
    def lead(kind):
        return (out / kind / "report.html").read_text().partition("<h1>")[2].partition("</h1>")[0]

    run, bench, profile = (result_of(out / kind) for kind in ("run", "bench", "profile"))
    assert f"{run['messages']['verified']} " in lead("run")
    assert f"{result_of(out / 'lifetime')['lifetime_days']:,.0f} days" in lead("lifetime")
    assert "highest with policy = adaptive" in lead("sweep")
    assert "1 of 2 rows agree" in lead("crosscheck")
    assert profile["functions"][0]["name"] in lead("profile")
    for kind, digest in (
        ("run", run["nodes"][0]["firmware_sha256"]),
        ("bench", bench["images"][0]["sha256"]),
        ("profile", profile["firmware_sha256"]),
    ):
        assert digest in (out / kind / "report.html").read_text()


def test_users_text_stays_text_in_tables_and_charts(out, open_report):
    page = open_report(out / "crosscheck/report.html")
    assert MARKUP in page.locator("td").all_inner_texts()
    assert MARKUP in page.locator(".ytick").all_text_contents()
    assert page.locator("img, main b").count() == 0
    page.get_by_role("button", name="board", exact=True).click()
    assert page.locator("td").first.inner_text() == MARKUP


def test_a_fleet_of_100_is_small_and_opens_each_node_and_zooms(out, open_report, tmp_path):
    """One real node's run, 100 times side by side and 10 times over."""
    document = result_of(out / "run")
    period_ns = round(document["virtual_time_s"] * 1e9)
    events = [e for e in read_events(out / "run/events.jsonl") if e["node"] == "plain"]
    names = [f"{MARKUP} {number}" for number in range(100)]
    document["nodes"] = [{**document["nodes"][0], "name": name} for name in names]
    document["nodes"][70]["fault"] = f"HardFault in {MARKUP}"
    document["virtual_time_s"] *= 10
    repeated = (
        {**event, "node": name, "time_ns": event["time_ns"] + turn * period_ns}
        for turn in range(10)
        for event in events
        for name in names
    )
    write_report("run", document, tmp_path / "report.html", events=repeated)
    assert (tmp_path / "report.html").stat().st_size < 15e6

    page = open_report(tmp_path / "report.html")
    assert f"HardFault in {MARKUP}" in page.locator("#entry").inner_text()
    page.get_by_role("button", name=names[42], exact=True).click()
    expect(page.locator("#entry")).not_to_contain_text("HardFault", timeout=60_000)
    assert page.locator("select").input_value() == names[42]
    assert page.locator("img, main b").count() == 0

    lanes = page.locator("#entry .nsewdrag").first
    lanes.scroll_into_view_if_needed()
    assert {"CPU", "UART out", "Radio", "MQTT"} <= set(page.locator(".ytick").all_text_contents())
    box = lanes.bounding_box()
    page.mouse.move(box["x"] + 0.25 * box["width"], box["y"] + 30)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.5 * box["width"], box["y"] + 30, steps=3)
    page.mouse.up()
    shown_s = page.locator("#entry .chart").evaluate("chart => chart.layout.xaxis.range")
    assert shown_s == pytest.approx([document["virtual_time_s"] * n for n in (0.25, 0.5)], rel=0.03)
