import re

import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode


class Text(SingleFileSnapshotExtension):
    file_extension = "txt"
    _write_mode = WriteMode.TEXT

    def serialize(self, data, **options):
        """Leaves out a workflow's hash and an input's id, as in `livers@b464cf06`."""
        return re.sub(r"\b[0-9a-f]{64}\b|(?<=@)[0-9a-f]{8}\b", "…", data)


@pytest.fixture
def snapshot(snapshot):
    return snapshot.use_extension(Text)
