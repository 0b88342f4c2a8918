from dataclasses import replace

from playwright.sync_api import expect

from hornbeam.core.schema import Schema
from tests.store.samples import forest_model, with_target

MARKUP = "<img src=x onerror=alert(1)>"


def test_the_form_predicts_and_tells_of_an_unseen_category(page, server, penguins, record):
    record |= {"island": "Atlantis", "sex": None}
    page.goto(server.url)
    for name, value in record.items():
        page.get_by_label(name).fill("" if value is None else str(value))
    page.get_by_role("button", name="Predict").click()

    share = penguins.predict_one(record | {"island": None}).probabilities["Adelie"]
    expect(page.locator("#label")).to_have_text("species: Adelie")
    expect(page.get_by_role("row").first).to_have_text(f"Adelie{share:.1%}")
    expect(page.locator("#unseen")).to_contain_text("“Atlantis” in island")


def test_the_form_asks_for_the_key_shows_errors_and_keeps_markup_as_text(page, serving):
    model = forest_model()
    age, *others = model.schema.columns
    schema = Schema((replace(age, name=MARKUP), *others))
    model = with_target(replace(model, schema=schema), MARKUP, (MARKUP, "b", "c"))
    with serving(model, "--api-key", "secret") as server:
        page.goto(server.url)
        page.get_by_label("API key").fill("secret")
        page.get_by_role("button", name="Open").click()
        page.get_by_label(MARKUP).fill("0")
        page.get_by_label("sailed").fill("soon")
        page.get_by_role("button", name="Predict").click()
        expect(page.get_by_role("alert")).to_contain_text("'soon' is not a date")
        page.get_by_label("sailed").fill("1912-04-10")
        page.get_by_role("button", name="Predict").click()
        expect(page.locator("#label")).to_have_text(f"{MARKUP}: {MARKUP}")
    assert page.locator("img").count() == 0
    page.faults[:] = [fault for fault in page.faults if "401" not in fault and "422" not in fault]
