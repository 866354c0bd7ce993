import pytest
from support import maps

import fieldcraft as fc


@pytest.fixture
def load(tmp_path):
    return lambda name, content, **options: fc.load_level(maps.write(tmp_path, name, content), **options)
