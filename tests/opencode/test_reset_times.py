from datetime import UTC, datetime

import pytest

from goaltui.opencode.bridge.reset_times import seconds_until_reset

NOW = datetime(2030, 5, 1, 22, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ('{"error": {"resets_in_seconds": 900}}', 900),
        (f'{{"resets_at": {NOW + 600:.0f}}}', 600),
        ("Usage limit reached. Resets at 2030-05-02T01:00:00Z.", 3 * 3600),
        ('{"resetsAt": "2030-05-02T01:00:00.000+02:00"}', 3600),
        ("You will regain access on 2030-05-02 at 00:00 UTC.", 2 * 3600),
        ("Please try again in 6m30s. Visit the site to add a payment method.", 390),
        ("Please retry in 41.5s.", 41.5),
        ("Try again in 2 hours and 5 minutes or upgrade.", 7500),
        ("Please retry after 20 seconds", 20),
        ("Resets at 2030-05-01T20:00:00Z", None),
        ("Resets at 2030-13-45T20:00:00Z", None),
        ("Try again in 3 tries", None),
        ("The model was retired on 2030-06-01 at 00:00 UTC", None),
    ],
)
def test_a_reset_time_is_read_as_providers_word_it(text, seconds):
    assert seconds_until_reset(text, NOW) == seconds
