"""The form in Chromium, typed into key by key, at the width of a desktop and of a phone."""

import re
import threading
from dataclasses import replace

import pytest
import uvicorn
from playwright.sync_api import expect

import hornbeam as hb
from hornbeam.core.schema import Schema
from hornbeam.serve import create_app
from hornbeam.serve.process import listen
from tests.store.samples import forest_model, with_target

MARKUP = "<img src=x onerror=alert(1)>"
at_both_widths = pytest.mark.parametrize("width", [1280, 390])


class Site:
    """One address whose application can be changed, as a restart changes it."""

    def serve(self, model, **access):
        self.app = create_app(model, **access)

    async def __call__(self, scope, receive, send):
        await self.app(scope, receive, send)


@pytest.fixture(scope="module")
def site():
    site = Site()
    server = uvicorn.Server(uvicorn.Config(site, lifespan="off", log_config=None, ws="none"))
    with listen("127.0.0.1", 0) as listener:
        site.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        yield site
        server.should_exit = True
        thread.join()


@pytest.fixture
def width():
    return 1280


@pytest.fixture
def visit(page, site, width):
    def visit(model, **access):
        site.serve(model, **access)
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(site.url)

    yield visit
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    # Chromium logs every refusal as an error.
    page.faults[:] = [fault for fault in page.faults if "status of 40" not in fault]


@pytest.fixture(scope="module")
def fares():
    fare = [number / 2 for number in range(200)]
    table = {"fare": fare, "port": ["Cork", "Dover", "Dover", "Dover"] * 50}
    table["deck"] = ["upper" if each > 50 else "lower" for each in fare]
    return hb.train(table, "deck", model="tree")


def type_in(page, label, text, submit=True):
    page.get_by_label(label).press("Control+a")
    page.keyboard.press("Delete")
    page.keyboard.type(text + "\n" * submit)


def hold_replies(page):
    """Gives a list of the form's requests from now on, which wait until a test lets them go."""
    held = []
    page.route("**/form", lambda route: held.append(route))
    return held


@at_both_widths
def test_an_answer_comes_with_its_reasons(page, visit, penguins, record):
    record |= {"island": "Atlantis", "sex": None}
    visit(penguins)
    for name, value in record.items():
        type_in(page, name, "" if value is None else str(value), submit=False)
    page.get_by_role("button", name="Predict").click()

    expected = penguins.explain(record | {"island": None})[0]
    expect(page.locator("#verdict")).to_have_text("species: Adelie")
    expect(page.locator("#verdict")).to_be_in_viewport()
    share, (name, value, amount) = expected.probabilities["Adelie"], expected.contributions[0]
    expect(page.locator("#figures tr").first).to_have_text(f"Adelie{share:.1%}")
    expect(page.locator("#reasons tr").nth(1)).to_have_text(f"{name} {value}{amount:+.1%}")
    expect(page.get_by_label("island")).to_have_accessible_description(
        re.compile("never saw 'Atlantis'")
    )


@at_both_widths
def test_fields_are_read_as_cells_and_errors_stand_at_them(page, visit, fares):
    visit(fares)
    fare = page.get_by_label("fare")
    type_in(page, "fare", "12,50")
    expect(page.locator("#verdict")).to_have_text("deck: lower")
    expect(fare).to_have_accessible_description(re.compile(r"^Read as 12\.5\."))

    type_in(page, "fare", "abc", submit=False)
    type_in(page, "port", "Cork")
    expect(fare).to_have_accessible_description(re.compile(r"^'abc' is not a number"))
    expect(fare).to_have_attribute("aria-invalid", "true")
    expect(fare).to_be_focused()
    expect(page.locator("#stale")).to_be_visible()
    page.keyboard.press("Backspace")
    expect(fare).to_have_attribute("aria-invalid", "false")


@at_both_widths
def test_an_answer_goes_stale_and_then_stands_beside_the_next(page, visit, fares):
    visit(fares)
    type_in(page, "fare", "9")
    expect(page.locator("#verdict")).to_have_text("deck: lower")
    expect(page.locator("#stale")).to_be_hidden()
    page.keyboard.type("0")
    expect(page.locator("#stale")).to_be_visible()
    for _ in range(2):  # asking again for the same values keeps the comparison
        with page.expect_response("**/form"):
            page.keyboard.press("Enter")
        expect(page.locator("#figures tr")).to_have_text(
            ["deckupperlower", "upper100.0%0.0%", "lower0.0%100.0%"]
        )
    expect(page.locator("#changes")).to_have_text("Changed: fare from 9 to 90.")
    expect(page.locator("#stale")).to_be_hidden()


def test_a_late_reply_never_overwrites_a_newer_one(page, visit, fares):
    visit(fares)
    page.get_by_label("fare").wait_for()
    held = hold_replies(page)
    for text in ("9", "90"):
        with page.expect_request("**/form"):
            type_in(page, "fare", text)
    page.keyboard.type("1")
    older, newer = held
    newer.continue_()
    expect(page.locator("#verdict")).to_have_text("deck: upper")
    expect(page.locator("#stale")).to_be_visible()  # it is for 90, and the field says 901
    older.continue_()
    assert older.request.response() is None
    expect(page.locator("#verdict")).to_have_text("deck: upper")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_hung_server_gives_a_sign(page, visit, fares):
    page.clock.install()
    visit(fares)
    page.get_by_label("fare").wait_for()
    held = hold_replies(page)
    type_in(page, "fare", "9")
    page.clock.run_for(3_000)
    expect(page.get_by_role("status")).to_contain_text("Still waiting")
    page.clock.run_for(60_000)
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    expect(page.get_by_role("status")).to_be_hidden()
    held[0].abort()


def test_a_restart_with_another_model_is_noticed(page, visit, site, fares):
    visit(fares)
    type_in(page, "fare", "9")
    expect(page.locator("#verdict")).to_have_text("deck: lower")
    site.serve(with_target(fares, "cabin", ("inner", "outer")))
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("another model")
    expect(page.locator("#answer")).to_be_hidden()
    page.get_by_label("fare").press("Enter")
    expect(page.locator("#verdict")).to_have_text("cabin: inner")
    expect(page.locator("#reasons")).to_contain_text("fare 9")
    expect(page.locator("#comparison")).to_be_hidden()


def test_entering_a_key_keeps_the_fields(page, visit, site, fares):
    visit(fares)
    type_in(page, "fare", "9", submit=False)
    site.serve(fares, api_key="secret")
    page.keyboard.press("Enter")
    expect(page.get_by_label("API key")).to_be_focused()
    page.keyboard.type("wrong\n")
    expect(page.get_by_role("alert")).to_contain_text("not the server's API key")
    type_in(page, "API key", "secret")
    expect(page.get_by_label("API key")).to_be_hidden()
    expect(page.get_by_label("fare")).to_have_value("9")
    page.get_by_label("fare").press("Enter")
    expect(page.locator("#verdict")).to_have_text("deck: lower")


@pytest.mark.parametrize("width", [390])
def test_markup_stays_text_and_every_error_is_shown(page, visit):
    model = forest_model()
    age, *others = model.schema.columns
    schema = Schema((replace(age, name=MARKUP), *others))
    visit(with_target(replace(model, schema=schema), MARKUP, (MARKUP, "b", "c")), api_key="secret")
    type_in(page, "API key", "secret")
    type_in(page, MARKUP, MARKUP, submit=False)
    type_in(page, "sailed", "soon")
    expect(page.locator("small.error")).to_have_text(
        [f"'{MARKUP}' is not a number.", "'soon' is not a date."]
    )
    type_in(page, MARKUP, "0", submit=False)
    type_in(page, "sailed", "1912-04-10")
    expect(page.locator("#verdict")).to_have_text(f"{MARKUP}: {MARKUP}")
    assert page.locator("img").count() == 0
