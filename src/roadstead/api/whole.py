"""An object of any kind, with no field of its spec or status lost."""

import msgspec

from roadstead.api.embedded import ABSENT, Embedding, plain
from roadstead.api.meta import Object
from roadstead.api.model import Json


class Document(Object, Embedding):
    spec: msgspec.Raw = ABSENT
    status: msgspec.Raw = ABSENT

    @property
    def whole(self) -> Json:
        """A copy of the caller's own, with no part missing."""
        metadata: Json = {"labels": {}, "annotations": {}} | plain(self.metadata)
        return {"metadata": metadata, "spec": plain(self.spec), "status": plain(self.status)}
