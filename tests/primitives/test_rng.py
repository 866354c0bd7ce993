from fieldcraft.primitives import rng


def test_the_generator_is_splitmix64():
    state = rng.seeded(1234567)
    published = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert [rng.uniform(state) for _ in published] == [(word >> 11) * 2.0**-53 for word in published]
