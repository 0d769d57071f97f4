import csv
import io
import uuid

import pytest

from benchside.data.tables import export, read, versions
from benchside.data.tables.importing.run import import_files
from benchside.data.tables.options import Options
from benchside.platform.store.database import Database


class Bench:
    """One user with a folder of files and an atlas called trial."""

    def __init__(self, db, folder):
        self.db, self.folder, self.user = db, folder, uuid.uuid4().hex

    def file(self, name, content):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def load(self, content, name="t.csv", mode="import", table=None, **options):
        paths = content if isinstance(content, list) else [self.file(name, content)]
        return import_files(self.db, self.user, "trial", paths, Options(**options), mode=mode, table=table)

    @property
    def atlas(self):
        return versions.find(self.db, self.user, "trial")

    @property
    def notes(self):
        return "\n".join(self.atlas.layout.notes)

    def table(self, name=None):
        return self.atlas.layout.table(name)

    def sql(self, query):
        return list(read.read(self.db, self.atlas, query).rows)

    def values(self, column):
        return [value for (value,) in self.sql(f'SELECT "{column}" FROM "{self.table().name}"')]

    def exported(self, table=None):
        export.write(self.db, self.table(table), target := io.BytesIO(), "csv")
        return list(csv.reader(io.StringIO(target.getvalue().decode(), newline="")))


@pytest.fixture(scope="session")
def atlas_db(postgres):
    db = Database(postgres.new_database())
    yield db
    db.close()


@pytest.fixture
def bench(atlas_db, tmp_path):
    return Bench(atlas_db, tmp_path)
