import re

import pytest

import hornbeam as hb
from hornbeam.serve.form import Form
from hornbeam.serve.form_fields import FormFields
from hornbeam.serve.refusals import Refusal

RATES = ["0.5", "1.234", "1.234", "7.25"] * 15


@pytest.mark.parametrize(("mark", "other"), [(".", "12,5"), (",", "12.5")])
def test_a_typical_value_keeps_its_size_beside_another_decimal_mark(tmp_path, mark, other):
    rows = [f"{rate};{at}.5;2024-01-{at % 28 + 1:02};{at % 2}" for at, rate in enumerate(RATES)]
    path = tmp_path / "table.csv"
    path.write_text("\n".join(["rate;size;day;y", *rows]).replace(".", mark))
    fields = FormFields(hb.train(path, "y", model="tree", max_depth=1))
    rate, _, day = (offer.typical for offer in fields.offers())
    assert re.fullmatch(r"2024-01-\d\d", day)
    encoded, _ = fields.read([rate, other, day])
    assert encoded[0, :2].tolist() == [1.234, 12.5]


def test_a_value_that_the_model_cannot_take_is_an_error_at_its_field(masses):
    texts = ["inf" if name == "year" else "" for name in masses.schema.names]
    encoded, remarks = FormFields(masses).read(texts)
    assert encoded is None
    assert [bool(remark.error) for remark in remarks] == [bool(text) for text in texts]


@pytest.mark.parametrize("body", [b"", b"[]", b'{"model": "", "texts": [1]}', b'{"model": "\xff"}'])
def test_what_the_page_would_never_send_is_refused(masses, body):
    with pytest.raises(Refusal) as refusal:
        Form(masses).reply(body)
    assert refusal.value.reply.status_code == 422


def test_a_far_value_is_flagged_also_where_nearly_all_rows_have_one_value():
    table = {"loss": [0] * 970 + list(range(1001, 2501, 50)), "fixed": [5] * 999 + [6]}
    fields = FormFields(hb.train(table | {"y": [0, 1] * 500}, "y", model="tree", max_depth=1))

    def warned(*texts):
        return [bool(remark.warning) for remark in fields.read(texts)[1]]

    assert warned("0", "5") == warned("2451", "") == [False, False]
    assert warned("24510", "50") == warned("-9999", "-5") == [True, True]
