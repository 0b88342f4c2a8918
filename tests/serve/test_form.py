"""The form in Chromium, typed into key by key, at the width of a desktop and of a phone."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

import hornbeam as hb
from hornbeam.core.schema import Schema
from tests.store.samples import forest_model, with_target

MARKUP = "<img src=x onerror=alert(1)>"
at_both_widths = pytest.mark.parametrize("width", [1280, 390])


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
    expect(page.locator("#reasons tr").nth(1)).to_have_text(f"{name} {value}{amount:+.3f}")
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


@at_both_widths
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


@at_both_widths
def test_a_hung_server_gives_a_sign(page, visit, fares):
    page.clock.install()
    visit(fares)
    page.get_by_label("fare").wait_for()
    held = hold_replies(page)
    type_in(page, "fare", "9")
    page.clock.run_for(3_000)
    expect(page.get_by_role("status")).to_contain_text("Still waiting")
    expect(page.get_by_role("status")).to_be_in_viewport()
    page.clock.run_for(60_000)
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    expect(page.get_by_role("status")).to_be_hidden()
    held[0].abort()


@at_both_widths
def test_a_restart_with_another_model_is_noticed(page, visit, site, fares):
    visit(fares)
    type_in(page, "fare", "9")
    expect(page.locator("#verdict")).to_have_text("deck: lower")
    site.serve(with_target(fares, "cabin", ("inner", "outer")))
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("another model")
    expect(page.get_by_role("status")).to_be_in_viewport()
    expect(page.locator("#answer")).to_be_hidden()
    page.get_by_label("fare").press("Enter")
    expect(page.locator("#verdict")).to_have_text("cabin: inner")
    expect(page.locator("#reasons")).to_contain_text("fare 9")
    expect(page.locator("#comparison")).to_be_hidden()


@at_both_widths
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


@at_both_widths
def test_typical_values_give_a_number_with_its_range(page, visit, masses, penguins_csv):
    visit(masses)
    type_in(page, "sex", "male", submit=False)
    page.get_by_role("button", name="Fill in typical values").click()
    record = {name: page.get_by_label(name).input_value() for name in masses.schema.names}
    flippers = hb.read_table(penguins_csv)["flipper_length_mm"]
    assert (record["species"], record["sex"]) == ("Adelie", "male")
    assert float(record["flipper_length_mm"]) == flippers.median()
    flipper = page.get_by_label("flipper_length_mm")
    expect(flipper).to_have_accessible_description("Typically 197; usually 181 to 225")

    flipper.press("Enter")
    value, (low, high) = masses.predict_one(record).value, masses.predict_interval([record])[0]
    expect(page.locator("#verdict")).to_have_text(f"body_mass_g: {value:,.0f}")
    expect(page.locator("#figures")).to_have_text(f"90% range{low:,.0f} to {high:,.0f}")
    expect(page.locator("#reasons tr").last).to_contain_text(f"{value:,.0f}")
    expect(page.locator("#warnings")).to_be_hidden()
    type_in(page, "flipper_length_mm", "1970")
    expect(flipper).to_have_accessible_description(re.compile("far outside"))
    expect(page.locator("#warnings")).to_contain_text("flipper_length_mm")


def test_the_form_states_a_threshold(page, visit, fares):
    visit(fares.with_threshold(0.25))
    type_in(page, "fare", "9")
    expect(page.locator("#rule")).to_contain_text("upper if its probability is 25.0% or more")
