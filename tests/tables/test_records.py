import pytest

from hornbeam.core.schema import Column, Schema
from hornbeam.tables.encoding.records import RecordEncoder


@pytest.mark.parametrize("text", ["1.234", "1,234"])
def test_text_that_a_decimal_comma_makes_ambiguous_is_refused(text):
    encoder = RecordEncoder(Schema((Column("price", "number", decimal_comma=True),)))
    assert encoder.encode([{"price": "1,5"}, {"price": 1.234}]).tolist() == [[1.5], [1.234]]
    with pytest.raises(ValueError, match="decimal mark"):
        encoder.encode([{"price": text}])
