from tests.surface import listing


def lost(released, current):
    gone = [owner for owner in released if owner not in current]
    return gone + [
        f"{owner}: {name}" for owner in current for name in released.get(owner, []) if name not in current[owner]
    ]


def test_nothing_that_was_released_has_gone():
    released = listing.released()
    assert "launch" in released["benchside.Context"] and "--port" in released["$ benchside up"]
    assert lost(released, listing.current()) == []


def test_a_lost_name_and_a_lost_parameter_are_both_noticed():
    assert lost({"f()": ["a", "b"], "g()": []}, {"f()": ["a", "c"], "h()": []}) == ["g()", "f(): b"]
