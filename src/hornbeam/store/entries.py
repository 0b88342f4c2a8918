"""What the parts of a header are made of."""

from typing import Annotated, Literal, TypeAlias

import msgspec

Count: TypeAlias = Annotated[int, msgspec.Meta(ge=0, le=2**62)]


NumberType: TypeAlias = Literal["uint8", "int8", "uint16", "int16", "int32", "float32", "float64"]


class Entry(msgspec.Struct, forbid_unknown_fields=True):
    pass


class Array(Entry):
    type: NumberType
    offset: Count
    length: Count
