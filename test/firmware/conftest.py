import pytest

pytest.importorskip("pymavlink")

from firmware_stand_in import install


@pytest.fixture(params=["px4", "ardupilot"])
def kind(request):
    return request.param


@pytest.fixture
def binary(kind, tmp_path):
    return install(tmp_path / kind, kind)
