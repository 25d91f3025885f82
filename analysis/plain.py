"""The base of everything that a saved model holds."""

from pydantic import BaseModel, ConfigDict


class PlainData(BaseModel):
    """A value that turns into JSON and back without loss."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
