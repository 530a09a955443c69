from tpsgui.demo.cache import PrefixCache


def test_the_cache_holds_a_recent_start_of_the_same_model():
    cache = PrefixCache()
    assert cache.hits("a", ["system", "one"], 0) == 0
    assert cache.hits("a", ["system", "one", "reply", "two"], 10) == 2
    assert cache.hits("a", ["system", "other", "reply"], 20) == 1
    assert cache.hits("b", ["system"], 30) == 0
    assert cache.hits("a", ["system", "one"], 315) == 1
