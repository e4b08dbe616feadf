import pytest

pytest.register_assert_rewrite("harness")


@pytest.fixture(params=["vulkan", "opencl"])
def api(request):
    """Runs a test once for each API. The name is also a target."""
    return request.param


@pytest.fixture(params=["-O0", "-O1"])
def level(request):
    """Runs a test once for each of spirula's optimisation levels."""
    return request.param
