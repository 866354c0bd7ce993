import numba

from fieldcraft.crowd.members import MEMBER
from fieldcraft.crowd.state import AGENT


def test_a_member_has_an_agents_fields_but_is_no_subtype_for_numba():
    assert all(MEMBER[name] == AGENT[name] for name in AGENT.names)
    assert numba.from_dtype(MEMBER).can_convert_to(None, numba.from_dtype(AGENT)) is None
