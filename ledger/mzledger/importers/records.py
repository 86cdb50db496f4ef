"""Checking a source's records against pydantic models, with errors that name the place."""

from datetime import UTC, datetime
from typing import Annotated, TypeVar

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, ValidationError

from mzledger import limits
from mzledger.errors import RefusedError
from mzledger.events.json_reader import json_document, within_item_limit
from mzledger.validation_errors import describe_fields

# Python's own UTC is much cheaper than pydantic's to convert and to send to another process.
_IN_UTC = AfterValidator(lambda moment: moment if moment.utcoffset() else moment.replace(tzinfo=UTC))
ZonedTime = Annotated[AwareDatetime, _IN_UTC]
Time = Annotated[datetime, _IN_UTC]
"""A time with no zone is taken as UTC."""


class Record(BaseModel):
    """A record of another tool. Fields that it does not name are kept in `model_extra`."""

    model_config = ConfigDict(frozen=True, extra="allow", defer_build=True, protected_namespaces=())


class PartialRecord(BaseModel):
    """The fields that an importer reads of a larger record. The others are dropped."""

    model_config = ConfigDict(frozen=True, defer_build=True, protected_namespaces=())


AnyRecord = TypeVar("AnyRecord", bound=BaseModel)


def parsed(model: type[AnyRecord], value: object, place: str, what: str) -> AnyRecord:
    """`what` names the record for the error, as in `a Phoenix result line`. Bytes are read as JSON."""
    if isinstance(value, bytes):
        if len(value) > limits.JSON_ITEMS and within_item_limit(value.decode("latin-1")) < len(value):
            raise RefusedError(f"{place}: is over the limit of {limits.JSON_ITEMS:,} JSON keys and values.")
        try:
            # Much faster, as it builds nothing for the fields that are dropped.
            return model.model_validate_json(value)
        except ValidationError:
            value = json_document(value, place)  # This takes lone surrogates too, and says what is wrong.
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise RefusedError(f"{place}: is not {what}: {describe_fields(error)}") from None
