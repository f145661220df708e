import pytest

from tests.text.files import library_at


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def read(save):
    """The library of one file with this name and content."""
    return lambda name, content, **options: library_at(save(name, content), **options)
