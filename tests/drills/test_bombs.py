import pytest

from tests.support.bombs import BOMBS, open_all_under_a_cap


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bombs")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ACCGUI_HOME", str(folder))
        return open_all_under_a_cap(folder)


@pytest.mark.parametrize("name", BOMBS)
def test_it_is_refused_by_name_under_a_memory_cap(refusals, name):
    _, named, reason = refusals[name][0].partition(name)
    assert named and BOMBS[name][2] in reason
