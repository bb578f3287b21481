import msgspec
import pytest

from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model.counter import Counter, counter_for


@pytest.mark.parametrize("rate_hz", [5, 12.5, 50, 66, 1000, 100_000])
def test_a_tick_is_never_worth_more_than_eight_samples(rate_hz):
    tick_samples, shift, _ = counter_for(rate_hz).arguments
    assert 1 <= tick_samples >> shift < 8


@pytest.mark.parametrize("rate_hz", [1, 1e6, float("nan")])
def test_an_unusable_rate_is_refused(rate_hz):
    with pytest.raises(InputError, match="cannot count repetitions"):
        counter_for(rate_hz)


@pytest.mark.parametrize("stored", [{"tick_samples": 0}, {"tick_samples": 10**6}, {"tick_samples": 6, "dead_band": -1}])
def test_stored_settings_are_checked(stored):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert(stored, Counter)
