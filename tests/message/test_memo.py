from filterd.message.memo import remembered


def test_a_text_is_worked_out_again_only_once_long_ones_have_pushed_it_out():
    asked = []
    shout = remembered(1000)(lambda text: asked.append(text) or text.upper())
    assert [shout(text) for text in "aba"] == ["A", "B", "A"]
    assert asked == ["a", "b"]
    long = "c" * 1000
    assert [shout(long), shout(long), shout("a")] == [long.upper(), long.upper(), "A"]
    assert asked == ["a", "b", long, long, "a"]
