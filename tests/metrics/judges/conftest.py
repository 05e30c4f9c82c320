import pytest
from support.stand_in import StandIn, grade


@pytest.fixture
def server():
    with StandIn(lambda body: grade(4)) as stand_in:
        yield stand_in
