import pytest

from querylift.text.small_talk import is_small_talk
from querylift.types import Turn

ANSWERED = [Turn("user", "年假有几天？"), Turn("assistant", "10天。")]
ASKED = [Turn("user", "年假有几天？"), Turn("assistant", "您是正式员工吗？")]
SMALL_TALK = [
    *("okay", "好的，谢谢", "Thanks.", "OK～", "好的👍", "👍", ":)", "ＯＫ", "謝謝", "thanksss!!", "嗯嗯 知道了"),
    *("Got it, thank you so much!", "that's all for now, bye", "how are you?", "在吗？", "辛苦啦"),
]
REQUESTS = [
    *(
        "好的，那病假呢",
        "thanks, and sick leave?",
        "ok?",
        "?",
        "你好，年假几天",
        "hello kitty",
        "okta",
        "谢谢参与是什么奖",
    ),
    *("thank you letter template", "牛呢", "so", "那", "it works?", "2", "thanks " * 20),
]


@pytest.mark.parametrize("history", [(), ANSWERED, ASKED])
@pytest.mark.parametrize("query", SMALL_TALK + REQUESTS)
def test_only_a_whole_message_is_small_talk(query, history):
    assert is_small_talk(query, history) == (query in SMALL_TALK)


@pytest.mark.parametrize("query", ["yes", "no", "是的", "不是", "yes please"])
def test_a_reply_to_the_assistants_question_goes_on(query):
    assert is_small_talk(query, ANSWERED)
    assert not is_small_talk(query, ASKED)
